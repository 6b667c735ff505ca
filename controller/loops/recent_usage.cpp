#include "controller/loops/recent_usage.h"

#include <algorithm>
#include <utility>

namespace snug {
namespace {

/// A sample that is older than this on arrival is old, not just stamped by a slow clock.
constexpr Duration clock_tolerance = std::chrono::minutes(5);

}  // namespace

void RecentUsage::add(const Key& pod, std::string_view container, const UsageSample& sample, Time now) {
  // A live process uses some memory, so zero stands for a missing value.
  if (sample.used.memory <= 0_B || now - sample.at > stale_after_ + clock_tolerance) {
    return;
  }
  Readings& readings = pods_[pod][std::string(container)];
  if (sample.at <= readings.sampled) {
    return;
  }
  if (now - readings.window_start >= stale_after_) {
    readings.earlier_peak = std::exchange(readings.peak, 0_B);
    readings.window_start = now;
  }
  const Bytes used = *sample.used.memory;
  readings.rising = readings.latest > 0_B && used > readings.latest;
  readings.latest = used;
  readings.peak = std::max(readings.peak, used);
  readings.sampled = sample.at;
  readings.received = now;
}

PodMemory RecentUsage::memory_of(const Key& pod, Time now) const {
  PodMemory memory;
  if (const auto found = pods_.find(pod); found != pods_.end()) {
    for (const auto& [container, readings] : found->second) {
      if (now - readings.received <= stale_after_) {
        memory[container] = {.latest = readings.latest,
                             .peak = std::max(readings.peak, readings.earlier_peak),
                             .rising = readings.rising};
      }
    }
  }
  return memory;
}

void RecentUsage::drop_stale(Time now) {
  // Not before a repeat of the last sample would be turned away as old.
  const Duration kept = stale_after_ + 2 * clock_tolerance;
  std::erase_if(pods_, [&](const auto& pod) {
    return std::ranges::all_of(pod.second, [&](const auto& entry) { return now - entry.second.received > kept; });
  });
}

}  // namespace snug
