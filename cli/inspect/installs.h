#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cluster/cache/scope.h"
#include "platform/json/json.h"
#include "recommender/settings.h"
#include "updater/settings.h"

namespace snug::inspect {

/// What the flags of one `snug run` mean for sizes. Anyone who can label a pod can make one up, so it has no
/// address, path or credential.
struct Install {
  std::string pod;  ///< As `namespace/name`. Empty if the flags are only assumed.
  std::string ns;
  Time created;
  bool recommends = true;
  bool updates = true;
  bool dry_run = false;
  bool reads_metrics_api = true;
  Scope scope;
  std::string recommender_name;
  std::vector<Totals> larger_nodes;
  RecommenderSettings settings;
  UpdaterSettings updater;
};

struct Installs {
  std::vector<Install> running;
  Install assumed;

  /// The newest pod that does that work, else `assumed`.
  const Install& recommender_of(const Vpa& vpa) const;
  const Install& updater_of(const Vpa& vpa) const;
};

/// Throws `std::invalid_argument` if `snug run` would refuse these flags.
Install install_with(const std::vector<std::string>& flags);

/// Empty unless the pod runs `snug run`. `overrides` follow its own flags.
std::optional<Install> decode_install(Json pod, const std::vector<std::string>& overrides);

}  // namespace snug::inspect
