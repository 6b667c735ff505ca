#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "model/resources.h"

namespace snug {

/// The highest use by any replica in one stretch of time. Zero stands for no reading.
struct Peak {
  Time at;
  Totals used;

  bool operator==(const Peak&) const = default;
};

/// The highest use on each of the last nine days that have readings, oldest first.
using Days = std::vector<Peak>;

void add_to_day(Days& days, const Amounts& used, Time at);
void add_days(Days& days, const Days& others);
Amounts highest_of(const Days& days);

/// A Job's runs. One counts once it has succeeded, and only if it was sampled: any other says too little of what a
/// whole run needs, so its use is added to the next.
struct Runs {
  static constexpr std::size_t kept = 3;

  std::vector<Peak> finished;  ///< The last ones, oldest first, each at its end.
  Totals since_then;
  Time first_sample;
  Time last_end;  ///< Pods that ended by then have been looked at.
  std::string last_job;

  bool operator==(const Runs&) const = default;
};

/// The highest use of one container in all of its replicas, and how much history is behind it.
struct Peaks {
  static constexpr std::chrono::days length{8};
  static constexpr std::size_t days_kept = length.count() + 1;

  /// Oldest first. Only days with readings count, so an outage forgets nothing.
  std::vector<Peak> days;
  std::vector<Peak> half_hours;
  Runs runs;
  PerResource<Duration> sampled;
  Duration cpu_without_peaks{};  ///< Further history, from a checkpoint that kept no CPU peaks.

  bool operator==(const Peaks&) const = default;
};

/// `of_job` says that the reading is from a pod of a Job.
void add_reading(Peaks& peaks, const Amounts& used, Time at, bool of_job);

/// For use of which only the day is known.
void add_to_day(Peaks& peaks, const Amounts& used, Time at);

/// For use that only `use_in_last_hour` is to know.
void add_to_last_hour(Peaks& peaks, const Amounts& used, Time at);

/// A pod of `job` has succeeded. Pods of one Job, and pods that overlap, make one run.
void end_run(Runs& runs, std::string_view job, Time started, Time ended);

/// Adds the history of an earlier time.
void prepend(Peaks& peaks, const Peaks& past);

/// In eight days, and in a Job's last three runs.
Amounts highest_use(const Peaks& peaks);
Amounts use_in_last_hour(const Peaks& peaks, Time now);

/// The time that a Job's finished runs span; zero until there are three.
Duration span_of(const Runs& runs);

}  // namespace snug
