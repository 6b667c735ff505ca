#pragma once

#include <map>
#include <string_view>

#include "model/object.h"
#include "model/usage.h"

namespace snug {

/// Each container's latest memory and recent peak. A reading is fresh for `stale_after` from when it first came, by
/// snug's own clock, so a source that repeats itself goes stale and a node's clock need not be right.
class RecentUsage {
 public:
  explicit RecentUsage(Duration stale_after) : stale_after_(stale_after) {}

  void add(const Key& pod, std::string_view container, const UsageSample& sample, Time now);

  /// Only the fresh containers. The peak is that of the last one to two `stale_after`.
  PodMemory memory_of(const Key& pod, Time now) const;

  void drop_stale(Time now);

 private:
  struct Readings {
    Time sampled;
    Time received;
    Time window_start;
    Bytes latest;
    Bytes peak;
    Bytes earlier_peak;
    bool rising = false;
  };

  Duration stale_after_;
  std::map<Key, ByName<Readings>> pods_;
};

}  // namespace snug
