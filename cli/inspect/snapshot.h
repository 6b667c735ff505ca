#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "cli/inspect/installs.h"
#include "cli/inspect/past_sizes.h"
#include "cluster/cache/cache.h"
#include "controller/loops/workload_forecast.h"
#include "recommender/history.h"

/// What `snug explain` and `snug report` share: one look at a cluster, with rights to read only.
namespace snug::inspect {

struct Snapshot {
  std::string ns;  ///< Empty for all.
  Time now;
  Cache cache;
  Installs installs;

  std::map<Key, Labels> owner_labels;  ///< By `owner_key`.
  std::map<Key, Labels> vpa_labels;
  std::map<Key, Pod> pod_templates;  ///< As they are written, by `owner_key`. Only if the options ask for them.
  std::map<std::pair<std::string, std::string>, std::string> api_versions;  ///< Of owners, by group and kind.
  std::map<Key, std::string> target_problems;                               ///< By VPA.
  bool serves_vpas = true;

  std::map<Key, std::vector<Checkpoint>> checkpoints;  ///< By VPA.
  std::map<Key, ByName<UsageSample>> usage;            ///< By pod, then by container.
  std::map<Key, ByName<ByName<UsageSeries>>> past;     ///< From Prometheus: by `owner_key`, container and pod.
  std::map<Key, PastSizes> past_sizes;                 ///< By `owner_key`.

  /// What could not be read, what that means, and what to do about it.
  std::vector<std::string> warnings;
};

/// An empty value where the key is missing.
template <class Map>
const Map::mapped_type& or_default(const Map& values, const typename Map::key_type& key) {
  static const typename Map::mapped_type none{};
  const auto found = values.find(key);
  return found == values.end() ? none : found->second;
}

/// What `-l` matches: the labels of the VPA's target, then those of the VPA and of a pod.
Labels labels_of(const Snapshot& snapshot, const Vpa& vpa, const Pod* pod);

/// The history that the recommender would have after a restart, with Prometheus's past and the latest usage.
History history_of(const Snapshot& snapshot, const Vpa& vpa, const RecommenderSettings& settings);

/// Of the VPA's pods, from their one sample.
RecentUsage recent_usage(const Snapshot& snapshot, const Vpa& vpa);

/// Under the settings of the updater that handles the VPA.
Forecast forecast_of(const Snapshot& snapshot, const Vpa& vpa);

/// Gives the cache what it has from the flags of that updater.
void adopt_flags_for(const Vpa& vpa, Snapshot& snapshot);

/// `in namespace shop`, or `in the cluster`.
std::string where(const Snapshot& snapshot);

/// Whether that namespace is misspelt, or where else to look.
std::string where_else(const Snapshot& snapshot);

/// ` Did you mean web?` if one of `names` is close to `typed`, else nothing.
std::string suggestion(const std::string& typed, const std::vector<std::string>& names);

/// Writes the warnings to standard error, and `text` to standard output.
void print(const Snapshot& snapshot, const std::string& text);

}  // namespace snug::inspect
