#include "recommender/steady.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace snug {
namespace {

// One set of constants serves every workload. Judge a change with `snug replay`, on each source apart.
constexpr double least_margin = 1.04;
constexpr double least_costly_margin = 1.1;
constexpr double margin_per_jumpiness = 2.5;
constexpr double most_margin = 1.8;
constexpr std::ptrdiff_t margin_fade_days = 3;
constexpr double busy_share = 0.95;
constexpr double cpu_margin = 1.1;

/// Until it has seen two daily cycles, memory that a pod already has is kept, up to half as much again as the estimate.
constexpr std::size_t cautious_hours = 47;
constexpr double cautious_factor = 1.5;

/// The least step up and down. Smaller ones are not worth a write, or where changes are not free, a disruption.
struct Steps {
  double up;
  double down;
};
constexpr Steps free_steps{.up = 1.021, .down = 0.949};
constexpr PerResource<Steps> costly_steps{.cpu = {.up = 1.021, .down = 0.9}, .memory = {.up = 1.1, .down = 0.8}};

/// The mean change from one hour's peak to the next, in steps of the logarithmic scale.
double jumpiness(std::span<const LogAmount> peaks) {
  // Changes among a few mebibytes say nothing about a container's needs.
  const int smallest = to_log(units_of(16_Mi));
  int sum = 0;
  int changes = 0;
  int previous = 0;
  for (const LogAmount peak : peaks) {
    if (peak != 0) {
      const int level = std::max<int>(peak, smallest);
      sum += previous != 0 ? std::abs(level - previous) : 0;
      changes += previous != 0 ? 1 : 0;
      previous = level;
    }
  }
  return changes > 0 ? static_cast<double>(sum) / changes : 0;
}

double highest_with_fading_margin(std::span<const LogAmount> peaks, double margin) {
  double highest = 0;
  for (auto peak = peaks.rbegin(); peak != peaks.rend() && margin > 0; ++peak) {
    // By whole days, so that it costs one resize a day.
    const std::ptrdiff_t days = (peak - peaks.rbegin()) / 24;
    const double left = 1 - static_cast<double>(days) / margin_fade_days;
    if (left <= 0) {
      break;
    }
    highest = std::max(highest, *peak != 0 ? *peak + margin * left : 0);
  }
  return highest;
}

LogAmount busy_hour(std::vector<LogAmount> means) {
  std::erase(means, 0);
  if (means.empty()) {
    return 0;
  }
  const auto busy = means.begin() + static_cast<std::ptrdiff_t>(busy_share * static_cast<double>(means.size()));
  std::ranges::nth_element(means, busy);
  return *busy;
}

/// Keeps the published target while `needed` is at most a step below it.
template <Unit U>
U settled(U needed, std::optional<U> published, bool free) {
  const Steps& steps = free ? free_steps : costly_steps.of<U>();
  if (!published || needed < scaled(*published, steps.down)) {
    return needed;
  }
  return needed <= *published ? *published : std::max(needed, scaled(*published, steps.up));
}

/// Only waste that is both large and well established is worth a disruption.
template <Unit U>
U upper_bound_of(U target, std::size_t hours) {
  return scaled(target, 1.5 + 24 / static_cast<double>(hours));
}

/// Classic's percentile follows the last days; the busiest hours remember the week.
Estimate<Millicores> cpu_estimate(const WeekSummary& summary, Estimate<Millicores> estimate) {
  if (summary.busy_cpu > estimate.observed) {
    estimate.basis = Basis::busy_hours;
    estimate.observed = summary.busy_cpu;
  }
  estimate.size = scaled(estimate.observed, cpu_margin);
  estimate.lower_bound = std::min(estimate.lower_bound, estimate.size);
  return estimate;
}

Estimate<Bytes> memory_estimate(const WeekSummary& summary, std::optional<Bytes> open_peak, bool free) {
  if (!open_peak && summary.peak == Bytes{}) {
    return {};
  }
  const Bytes peak = std::max(summary.peak, open_peak.value_or(Bytes{}));
  // A margin that fades would cost a disruption a day. So where changes are not free, half of it stays.
  const Bytes expected = free ? std::max(summary.expected_peak, scaled(open_peak.value_or(Bytes{}), summary.margin))
                              : scaled(peak, std::sqrt(summary.margin));
  return {.basis = Basis::peak,
          .observed = peak,
          .size = std::max(expected, scaled(peak, free ? least_margin : least_costly_margin)),
          .lower_bound = scaled(peak, least_margin)};
}

template <Unit U>
void raise_while_young(Estimate<U>& estimate, U least, Basis basis) {
  if (least > estimate.size) {
    estimate.basis = basis;
    estimate.size = least;
  }
}

}  // namespace

WeekSummary summarise(const Week& week) {
  if (week.memory_peaks.empty()) {
    return {};
  }
  const double margin =
      std::min(margin_per_jumpiness * jumpiness(week.memory_peaks), std::log2(most_margin) * log_steps_per_doubling);
  return {.hours = week.memory_peaks.size(),
          .busy_cpu = truncated<Millicores>(from_log(busy_hour(week.cpu_means))),
          .peak = truncated<Bytes>(from_log(std::ranges::max(week.memory_peaks))),
          .margin = std::exp2(margin / log_steps_per_doubling),
          .expected_peak = truncated<Bytes>(from_log(highest_with_fading_margin(week.memory_peaks, margin)))};
}

Estimates steady_estimate(const WeekSummary& summary, std::optional<Bytes> open_peak, const Estimates& classic,
                          const SizeInUse& in_use) {
  Estimates estimates{.cpu = cpu_estimate(summary, classic.cpu),
                      .memory = memory_estimate(summary, open_peak, in_use.free.memory)};
  if (summary.hours <= in_use.young_hours) {
    raise_while_young(estimates.cpu, classic.cpu.size, Basis::young_history);
    raise_while_young(estimates.memory, classic.memory.size, Basis::young_history);
  }
  if (summary.hours < cautious_hours && estimates.memory.basis != Basis::unknown) {
    const Bytes owned = in_use.published.memory.value_or(in_use.requested.memory);
    raise_while_young(estimates.memory, std::min(owned, scaled(estimates.memory.size, cautious_factor)),
                      Basis::young_history);
  }
  for_each_resource([&]<Unit U>(U) {
    Estimate<U>& estimate = estimates.of<U>();
    if (estimate.basis != Basis::unknown) {
      estimate.size = settled(estimate.size, in_use.published.of<U>(), in_use.free.of<U>());
      estimate.upper_bound = upper_bound_of(estimate.size, summary.hours);
    }
  });
  return estimates;
}

}  // namespace snug
