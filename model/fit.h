#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/constraints.h"
#include "model/node.h"
#include "model/owner.h"
#include "model/pod.h"
#include "model/reason.h"
#include "model/usage.h"
#include "model/vpa.h"

namespace snug {

/// Requests to aim for, by container.
using Targets = ByName<Amounts>;

/// The VPA's held targets.
Targets targets_of(const Vpa& vpa);

/// Everything outside a pod and its VPA that bears on its size.
struct Surroundings {
  std::vector<LimitRule> limit_rules;
  std::vector<Quota> quotas;
  NodeRoom nodes;
  std::vector<Totals> declared_nodes;         ///< Larger nodes that a cluster autoscaler can add.
  std::vector<Hpa> hpas;                      ///< Those that scale the pod's owners now.
  const PodTemplate* pod_template = nullptr;  ///< Of the pod's nearest owner that has one.
  std::vector<const Pod*> pods;               ///< The workload's live pods, which may include this one.
  int replicas = 1;
  int surge = 0;
};

/// One way in which the result differs from the target or from the limit ratio.
struct Cut {
  std::string container;  ///< Empty if it concerns the whole pod.
  std::optional<Resource> resource;
  Reason reason{};
  std::string detail;  ///< The figures behind it, for people.

  bool operator==(const Cut&) const = default;
};

struct Fit {
  Sizes sizes;  ///< Of every container, changed or not.
  std::vector<Cut> cuts;
};

/// The size of a pod that is being created, or of the one that would replace `pod`.
Fit fit_new(const Pod& pod, const Targets& targets, const Vpa& vpa, const Surroundings& surroundings, Time now);

/// The size that `pod` can take in place.
Fit fit_running(const Pod& pod, const Targets& targets, const Vpa& vpa, const Surroundings& surroundings,
                const PodMemory& memory, Time now);

}  // namespace snug
