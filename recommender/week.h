#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "model/units.h"

namespace snug {

using Hour = std::chrono::sys_time<std::chrono::hours>;

/// An amount on a logarithmic scale, rounded up by at most 0.07%. Zero stands for no reading.
using LogAmount = std::uint16_t;

inline constexpr double log_steps_per_doubling = 1024;

LogAmount to_log(double units);
double from_log(double steps);

/// One container's usage by the hour, over a week and a day so that last week's peak is always in it.
/// Only samples move it on: while none arrive, nothing is forgotten.
struct Week {
  static constexpr std::size_t length = 8UL * 24;

  /// The hours before `open`, oldest first and equally many of each.
  std::vector<LogAmount> cpu_means;
  std::vector<LogAmount> memory_peaks;

  std::optional<Hour> open;
  double cpu_sum = 0;
  double cpu_samples = 0;
  std::optional<Bytes> memory_peak;

  bool operator==(const Week&) const = default;
};

/// Closes the open hour if `at` lies past it, and tells by how many hours the week moved. A gap counts as a day at
/// most, so a job that runs once a month is sized by its last eight runs.
std::size_t move_on(Week& week, Time at);

/// Puts the hours of `past` in front of `week`. An hour that both have gets the higher of the two.
void prepend(Week& week, Week past);

}  // namespace snug
