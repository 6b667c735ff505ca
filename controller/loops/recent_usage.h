#pragma once

#include <array>
#include <map>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/pod.h"
#include "model/usage.h"

namespace snug {

/// Each container's latest memory and recent peak, and each workload's CPU peaks. A reading is fresh for `stale_after`
/// from when it first came, by snug's own clock, so a source that repeats itself goes stale and a node's clock need not
/// be right.
class RecentUsage {
 public:
  explicit RecentUsage(Duration stale_after) : stale_after_(stale_after) {}

  void add(const Key& vpa, const Pod& pod, std::string_view container, const UsageSample& sample, Time now);

  /// Only the fresh containers. The peak is that of the last one to two `stale_after`.
  PodMemory memory_of(const Pod& pod, Time now) const;

  /// By container, of those with fresh readings: the highest use by any pod in the last 60 to 70 minutes.
  ByName<Millicores> cpu_peaks_of(const Key& vpa, Time now) const;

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

  using Slot = std::chrono::duration<std::int64_t, std::ratio<600>>;

  struct CpuPeaks {
    Time sampled;
    Time received;
    std::array<Millicores, 7> slots;  ///< From that of `received` backwards.

    void add(Millicores used, Time sampled_at, Time now);
    std::ptrdiff_t slots_passed(Time now) const;
  };

  Duration stale_after_;
  ByKey<ByName<CpuPeaks>> workloads_;
  std::unordered_map<PodId, std::vector<Readings>> pods_;  ///< In the order of the pod's containers.
};

}  // namespace snug
