#pragma once

#include <map>
#include <string>

#include "cluster/cache/stored_policy.h"
#include "cluster/kube/request.h"
#include "controller/fleet/membership.h"

namespace snug::fleet {

/// What one policy selects.
struct Tally {
  struct Count {
    int workloads = 0;
    std::string first;  ///< As `namespace/name`.

    bool operator==(const Count&) const = default;
  };

  int selected = 0;
  std::map<Membership::State, Count> states;  ///< Of those that it applies to.
  std::string failure;                        ///< Why a VPA could not be written.

  bool operator==(const Tally&) const = default;
};

int count_of(const Tally& tally, Membership::State state);

kube::Request write_status(const StoredPolicy& policy, const Tally& tally, Time now);

}  // namespace snug::fleet
