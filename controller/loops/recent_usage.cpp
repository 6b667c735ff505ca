#include "controller/loops/recent_usage.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace snug {
namespace {

/// A sample that is older than this on arrival is old, not just stamped by a slow clock.
constexpr Duration clock_tolerance = std::chrono::minutes(5);

}  // namespace

std::ptrdiff_t RecentUsage::CpuPeaks::slots_passed(Time now) const {
  const Slot passed = std::chrono::floor<Slot>(now) - std::chrono::floor<Slot>(received);
  return std::clamp<std::ptrdiff_t>(passed.count(), 0, std::ssize(slots));
}

void RecentUsage::CpuPeaks::add(Millicores used, Time sampled_at, Time now) {
  if (sampled_at > sampled) {
    const std::ptrdiff_t passed = slots_passed(now);
    std::shift_right(slots.begin(), slots.end(), passed);
    std::fill_n(slots.begin(), passed, 0_m);
    sampled = sampled_at;
    received = now;
  }
  slots.front() = std::max(slots.front(), used);
}

void RecentUsage::add(const Key& vpa, const Pod& pod, std::string_view container, const UsageSample& sample, Time now) {
  if (now - sample.at > stale_after_ + clock_tolerance) {
    return;
  }
  if (sample.used.cpu) {
    // One node's fast clock must not make the other pods' samples look like repeats.
    workloads_[vpa][std::string(container)].add(*sample.used.cpu, std::min(sample.at, now), now);
  }
  // A live process uses some memory, so zero stands for a missing value.
  const Container* sampled = find_container(pod, container);
  if (sample.used.memory <= 0_B || sampled == nullptr) {
    return;
  }
  std::vector<Readings>& all = pods_[id_of(pod)];
  all.resize(pod.containers.size());
  Readings& readings = all[sampled - pod.containers.data()];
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

PodMemory RecentUsage::memory_of(const Pod& pod, Time now) const {
  PodMemory memory;
  const auto found = pods_.find(id_of(pod));
  for (std::size_t i = 0; found != pods_.end() && i < std::min(found->second.size(), pod.containers.size()); ++i) {
    if (const Readings& readings = found->second[i]; now - readings.received <= stale_after_) {
      memory[pod.containers[i].name] = {
          .latest = readings.latest, .peak = std::max(readings.peak, readings.earlier_peak), .rising = readings.rising};
    }
  }
  return memory;
}

ByName<Millicores> RecentUsage::cpu_peaks_of(const Key& vpa, Time now) const {
  ByName<Millicores> highest;
  if (const auto found = workloads_.find(vpa); found != workloads_.end()) {
    for (const auto& [container, peaks] : found->second) {
      const auto* end = peaks.slots.end() - peaks.slots_passed(now);
      if (now - peaks.received <= stale_after_ && end != peaks.slots.begin()) {
        highest[container] = *std::max_element(peaks.slots.begin(), end);
      }
    }
  }
  return highest;
}

void RecentUsage::drop_stale(Time now) {
  std::erase_if(workloads_, [&](const auto& workload) {
    return std::ranges::all_of(std::views::values(workload.second), [&](const CpuPeaks& peaks) {
      return peaks.slots_passed(now) == std::ssize(peaks.slots);
    });
  });
  // Not before a repeat of the last sample would be turned away as old.
  const Duration kept = stale_after_ + 2 * clock_tolerance;
  std::erase_if(pods_, [&](const auto& pod) {
    return std::ranges::all_of(pod.second, [&](const Readings& each) { return now - each.received > kept; });
  });
}

}  // namespace snug
