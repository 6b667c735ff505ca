#pragma once

#include <optional>
#include <vector>

#include "cluster/cache/cache.h"
#include "controller/loops/recent_usage.h"
#include "updater/forecast.h"

/// The one forecast and the one count of what is freed, for the metrics and the commands.
namespace snug {

struct Forecast {
  std::vector<PodForecast> pods;  ///< The live ones that the VPA governs.
  /// What admission would give the next pod. Empty if there is neither a pod nor a pod template to go by.
  std::optional<PodForecast> next;
  std::vector<Cut> cuts;  ///< Those of `next`.

  /// The newest of `pods`, on an ordinary node if there is one; else `next`, else null.
  const PodForecast* newest() const;
};

/// What snug would apply; for a VPA in mode Off, once it is `turned_on`. `vpa` may be a changed copy of a cached one,
/// or a stand-in. The result points to the cache's pods.
Forecast forecast_of(const Cache& cache, const Vpa& vpa, const Settings& flags, const UpdaterSettings& updater,
                     const RecentUsage& usage, Time now);

/// The size from which a live pod's container counts as freed: the template's. But a pod frees nothing while it has no
/// node, or if snug has had no part in its size. `vpa` is the one that governs it, or null.
Resources size_before_snug(const Cache& cache, const Vpa* vpa, const Pod& pod, const Container& container);

}  // namespace snug
