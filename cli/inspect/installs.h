#pragma once

#include <string>
#include <vector>

#include "cluster/cache/scope.h"
#include "platform/json/json.h"
#include "recommender/settings.h"
#include "updater/settings.h"

namespace snug::inspect {

/// What the flags of one `snug run` mean for sizes. Anyone who can write a Lease can make one up, so it has no
/// address, path or credential.
struct Install {
  std::string lease;  ///< Where it was published, as `namespace/name`. Empty if the flags are only assumed.
  std::string ns;
  std::string release;
  Time renewed;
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
  std::vector<Install> published;
  Install assumed;
  Time now;

  /// Of those that do that work, one that still runs, then one for that namespace alone, then the latest to renew its
  /// Lease. Else `assumed`.
  const Install& recommender_of(const Vpa& vpa) const;
  const Install& updater_of(const Vpa& vpa) const;
};

/// Throws `std::invalid_argument` if `snug run` would refuse these flags.
Install install_with(const std::vector<std::string>& flags);

/// Whether its controller has stopped renewing the Lease.
bool has_lapsed(const Install& install, Time now);

/// Adds what the Lease publishes, with `overrides` after its own flags, and a warning for what cannot be used.
void add_install(Installs& installs, Json lease, const std::vector<std::string>& overrides,
                 std::vector<std::string>& warnings);

}  // namespace snug::inspect
