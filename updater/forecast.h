#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "updater/settings.h"
#include "updater/workload.h"

/// The sizes that snug would apply, by the code that applies them.
namespace snug {

struct ContainerForecast {
  std::string name;
  Resources from_template;
  Resources in_force;
  Resources size;
  PerResource<bool> follows_use;
  bool on_heavy_node = false;
  /// The requests of `size`. But the aim where a request cannot grow to that, and the target where `kept_by` keeps a
  /// request above it.
  Amounts needed;
  PerResource<std::optional<Reason>> kept_by;
};

struct PodForecast {
  const Pod* pod = nullptr;  ///< Null for one that is yet to be created.
  /// Else the sizes are those of its replacement.
  bool in_place = false;
  std::vector<ContainerForecast> containers;  ///< Without init containers.

  bool on_heavy_node() const { return std::ranges::any_of(containers, &ContainerForecast::on_heavy_node); }
};

/// For each live pod: the size at which the updater would leave it, or where that resizes nothing, the size that
/// admission would give its replacement. It leaves out all that only delays a change, and start-up boosts.
std::vector<PodForecast> forecast(const Workload& workload, const UpdaterSettings& settings, Time now);

/// For the pod of `terms`, if it is to get `sizes`.
PodForecast forecast_with(const Sizes& sizes, const Terms& terms);

}  // namespace snug
