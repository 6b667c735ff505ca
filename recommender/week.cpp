#include "recommender/week.h"

#include <algorithm>
#include <cmath>

#include "recommender/estimate.h"

namespace snug {
namespace {

constexpr std::int64_t longest_gap = 24;

/// `older` followed by `newer`, cut to the week's length and with no spare capacity.
std::vector<LogAmount> joined(const std::vector<LogAmount>& older, const std::vector<LogAmount>& newer) {
  std::vector<LogAmount> hours(std::min(older.size() + newer.size(), Week::length));
  const auto older_end = std::copy_backward(newer.begin(), newer.end(), hours.end());
  std::copy_backward(older.end() - (older_end - hours.begin()), older.end(), older_end);
  return hours;
}

void append(std::vector<LogAmount>& hours, LogAmount value, std::size_t count) {
  std::vector<LogAmount> added(count);
  added.front() = value;
  hours = joined(hours, added);
}

/// Both end with the same hour.
void take_higher(std::vector<LogAmount>& hours, std::vector<LogAmount> others) {
  if (others.size() > hours.size()) {
    hours.swap(others);
  }
  std::transform(others.rbegin(), others.rend(), hours.rbegin(), hours.rbegin(),
                 [](LogAmount a, LogAmount b) { return std::max(a, b); });
}

}  // namespace

LogAmount to_log(double units) {
  return static_cast<LogAmount>(1 + std::ceil(std::log2(std::clamp(units, 1.0, most_units)) * log_steps_per_doubling));
}

double from_log(double steps) { return steps > 0 ? std::exp2((steps - 1) / log_steps_per_doubling) : 0; }

std::size_t move_on(Week& week, Time at) {
  const Hour hour = std::chrono::floor<std::chrono::hours>(at);
  if (!week.open || hour <= *week.open) {
    week.open = week.open.value_or(hour);
    return 0;
  }
  const std::size_t hours = std::min<std::int64_t>((hour - *week.open).count(), longest_gap);
  append(week.cpu_means, week.cpu_samples > 0 ? to_log(week.cpu_sum / week.cpu_samples) : 0, hours);
  append(week.memory_peaks, week.memory_peak ? to_log(units_of(*week.memory_peak)) : 0, hours);
  week.open = hour;
  week.cpu_sum = week.cpu_samples = 0;
  week.memory_peak.reset();
  return hours;
}

void prepend(Week& week, Week past) {
  if (!week.open) {
    week = std::move(past);
    return;
  }
  const Hour first = *week.open - std::chrono::hours(week.memory_peaks.size());
  if (past.open > first) {
    move_on(week, *past.open);
    move_on(past, *week.open);
    take_higher(week.cpu_means, std::move(past.cpu_means));
    take_higher(week.memory_peaks, std::move(past.memory_peaks));
    week.memory_peak = std::max(week.memory_peak, past.memory_peak);
    return;
  }
  move_on(past, first);
  if (past.memory_peak && week.memory_peaks.empty()) {
    week.memory_peak = std::max(week.memory_peak, past.memory_peak);
  } else if (past.memory_peak) {
    week.memory_peaks.front() = std::max(week.memory_peaks.front(), to_log(units_of(*past.memory_peak)));
  }
  week.cpu_means = joined(past.cpu_means, week.cpu_means);
  week.memory_peaks = joined(past.memory_peaks, week.memory_peaks);
}

}  // namespace snug
