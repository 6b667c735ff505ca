#pragma once

#include <optional>

#include "model/resources.h"

namespace snug {

/// One reading of one container. A source may lack either resource.
struct UsageSample {
  Time at;
  Amounts used;
  /// The share of CPU periods in which the container was throttled, where the source sees that.
  std::optional<double> throttled;
};

/// A container's memory over the last minutes. Stale readings are dropped, so to have one is to know.
struct RecentMemory {
  Bytes latest;
  Bytes peak;
  bool rising = false;
};

/// By container name.
using PodMemory = ByName<RecentMemory>;

}  // namespace snug
