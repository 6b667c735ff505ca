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

/// No limit falls below these: for memory the one of which `used` is 85%, in whole MiB.
constexpr Bytes safe_limit(Bytes used) { return whole_mebibytes(scale_up(used, 100, 85)); }
constexpr Millicores safe_limit(Millicores used) { return scale_up(used, 6, 5); }

/// By container name.
using PodMemory = ByName<RecentMemory>;

}  // namespace snug
