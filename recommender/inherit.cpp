#include "recommender/inherit.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace snug {
namespace {

/// An hour with a reading counts whole, so the span of the samples bounds the sum.
Duration hours_sampled(const std::vector<LogAmount>& hours, const Classic& classic) {
  const auto closed = std::ranges::count_if(hours, [](LogAmount hour) { return hour != 0; });
  return std::min<Duration>(std::chrono::hours(closed + 1), classic.span());
}

void infer_from_hours(CheckpointExtras& facts, const Classic& classic) {
  const Week& week = facts.week;
  if (!week.open) {
    return;
  }
  Hour hour = *week.open - std::chrono::hours(week.memory_peaks.size());
  for (const LogAmount peak : week.memory_peaks) {
    if (peak != 0) {
      add_to_day(facts.peaks, {.memory = truncated<Bytes>(std::ceil(from_log(peak)))}, hour);
    }
    ++hour;
  }
  if (week.memory_peak) {
    add_to_day(facts.peaks, {.memory = week.memory_peak}, hour);
  }
  facts.peaks.sampled.memory = hours_sampled(week.memory_peaks, classic);
  facts.peaks.cpu_without_peaks = hours_sampled(week.cpu_means, classic);
}

/// The memory histogram has each day's peak. That of CPU has every sample, and loses the rare ones when it is saved.
void infer_from_histograms(CheckpointExtras& facts, const Classic& classic) {
  Peaks& peaks = facts.peaks;
  if (const std::optional<Bytes> top = classic.highest_memory()) {
    add_to_day(peaks, {.memory = top}, facts.last_memory);
    peaks.sampled.memory = std::max(peaks.sampled.memory, classic.sampled());
  }
  peaks.cpu_without_peaks = std::max(peaks.cpu_without_peaks + std::exchange(peaks.sampled.cpu, {}), classic.sampled());
}

}  // namespace

void infer_missing(CheckpointExtras& facts, const Classic& classic, bool upstream_wrote) {
  const bool only_hours = facts.peaks.days.empty();
  if (only_hours) {
    infer_from_hours(facts, classic);
  }
  if (upstream_wrote || (only_hours && facts.inherited && facts.week.memory_peaks.size() < Week::length)) {
    infer_from_histograms(facts, classic);
  }
  if (facts.usual_memory == UsualMemory{}) {
    facts.usual_memory = usual_memory_from(facts.week);
  }
  if (Needs& needs = facts.needs; only_hours && facts.last_kill > Time{} && needs.killed_at > 0_B) {
    call_for(needs.kill_limit, std::max(needs.killed_at, needs.after_kill), facts.last_kill);
  }
}

void infer_histograms(CheckpointExtras& facts, Classic& classic) {
  constexpr int samples_an_hour = 60;
  constexpr std::chrono::days interval{1};
  const Week& week = facts.week;
  if (!week.open) {
    return;
  }
  MemoryWindow window;
  Hour hour = *week.open - std::chrono::hours(week.memory_peaks.size());
  for (std::size_t index = 0; index < week.memory_peaks.size(); ++index, ++hour) {
    if (const LogAmount mean = week.cpu_means[index]; mean != 0) {
      classic.add_cpu(truncated<Millicores>(from_log(mean)), std::min<Time>(hour, facts.last_cpu), samples_an_hour);
    }
    if (const LogAmount peak = week.memory_peaks[index]; peak != 0) {
      classic.add_memory(window, truncated<Bytes>(from_log(peak)), hour, interval);
    }
  }
  if (week.cpu_samples > 0) {
    classic.add_cpu(truncated<Millicores>(week.cpu_sum / week.cpu_samples), facts.last_cpu);
  }
  if (week.memory_peak) {
    classic.add_memory(window, *week.memory_peak, hour, interval);
  }
  if (facts.needs.after_kill > 0_B) {
    classic.add_kill(window, facts.needs.after_kill, hour, interval);
  }
  // What only upstream's histogram knew is gone.
  facts.peaks.cpu_without_peaks = std::min(facts.peaks.cpu_without_peaks, classic.span());
}

}  // namespace snug
