#include "recommender/peaks.h"

#include <algorithm>

namespace snug {
namespace {

using HalfHours = std::chrono::duration<std::int64_t, std::ratio<1800>>;
constexpr std::size_t half_hours_kept = 3;

Totals higher(Totals a, Totals b) { return {.cpu = std::max(a.cpu, b.cpu), .memory = std::max(a.memory, b.memory)}; }

/// A reading of zero is still a reading.
Totals as_peak(const Amounts& used) {
  return {.cpu = used.cpu ? std::max(*used.cpu, 1_m) : 0_m, .memory = used.memory ? std::max(*used.memory, 1_B) : 0_B};
}

Amounts as_amounts(Totals peak) {
  return {.cpu = peak.cpu > 0_m ? std::optional(peak.cpu) : std::nullopt,
          .memory = peak.memory > 0_B ? std::optional(peak.memory) : std::nullopt};
}

/// Keeps the newest `kept` of `peaks`.
void add_peak(std::vector<Peak>& peaks, const Peak& added, std::size_t kept) {
  const auto found = std::find_if(peaks.rbegin(), peaks.rend(), [&](const Peak& peak) { return peak.at <= added.at; });
  if (found != peaks.rend() && found->at == added.at) {
    found->used = higher(found->used, added.used);
  } else if (peaks.size() < kept) {
    const auto index = found.base() - peaks.begin();
    peaks.reserve(kept);
    peaks.insert(peaks.begin() + index, added);
  } else if (found != peaks.rend()) {
    *std::shift_left(peaks.begin(), found.base(), 1) = added;
  }
}

Totals highest_since(const std::vector<Peak>& peaks, Time since) {
  Totals highest;
  for (const Peak& peak : peaks) {
    highest = peak.at >= since ? higher(highest, peak.used) : highest;
  }
  return highest;
}

}  // namespace

void add_reading(Peaks& peaks, const Amounts& used, Time at, bool of_job) {
  add_to_day(peaks, used, at);
  add_to_last_hour(peaks, used, at);
  if (Runs& runs = peaks.runs; of_job) {
    runs.since_then = higher(runs.since_then, as_peak(used));
    runs.first_sample = runs.first_sample > Time{} ? runs.first_sample : at;
  }
}

void add_to_day(Days& days, const Amounts& used, Time at) {
  add_peak(days, {std::chrono::floor<std::chrono::days>(at), as_peak(used)}, Peaks::days_kept);
}

void add_days(Days& days, const Days& others) {
  for (const Peak& day : others) {
    add_peak(days, day, Peaks::days_kept);
  }
}

Amounts highest_of(const Days& days) { return as_amounts(highest_since(days, Time::min())); }

void add_to_day(Peaks& peaks, const Amounts& used, Time at) { add_to_day(peaks.days, used, at); }

void add_to_last_hour(Peaks& peaks, const Amounts& used, Time at) {
  add_peak(peaks.half_hours, {std::chrono::floor<HalfHours>(at), as_peak(used)}, half_hours_kept);
}

void end_run(Runs& runs, std::string_view job, Time started, Time ended) {
  if (ended <= runs.last_end) {
    return;
  }
  runs.last_end = ended;
  if (runs.since_then == Totals{}) {
    return;
  }
  if (!runs.finished.empty() && (job == runs.last_job || started < runs.finished.back().at)) {
    runs.finished.back() = {ended, higher(runs.finished.back().used, runs.since_then)};
  } else {
    add_peak(runs.finished, {ended, runs.since_then}, Runs::kept);
  }
  runs.since_then = {};
  runs.last_job = job;
}

void prepend(Peaks& peaks, const Peaks& past) {
  const auto merge = [](std::vector<Peak>& into, const std::vector<Peak>& earlier, std::size_t kept) {
    for (const Peak& peak : earlier) {
      add_peak(into, peak, kept);
    }
  };
  add_days(peaks.days, past.days);
  merge(peaks.half_hours, past.half_hours, half_hours_kept);
  merge(peaks.runs.finished, past.runs.finished, Runs::kept);
  peaks.runs.since_then = higher(peaks.runs.since_then, past.runs.since_then);
  peaks.runs.first_sample = past.runs.first_sample > Time{} ? past.runs.first_sample : peaks.runs.first_sample;
  peaks.runs.last_end = std::max(peaks.runs.last_end, past.runs.last_end);
  peaks.sampled = {.cpu = peaks.sampled.cpu + past.sampled.cpu, .memory = peaks.sampled.memory + past.sampled.memory};
}

Amounts highest_use(const Peaks& peaks) {
  const Runs& runs = peaks.runs;
  // The days between a Job's runs are no outage, so they count once the runs can speak for it.
  const bool by_runs = runs.finished.size() == Runs::kept && !peaks.days.empty();
  const Totals of_days = highest_since(peaks.days, by_runs ? peaks.days.back().at - Peaks::length : Time::min());
  return as_amounts(higher(of_days, higher(highest_since(runs.finished, Time::min()), runs.since_then)));
}

Amounts use_in_last_hour(const Peaks& peaks, Time now) {
  return as_amounts(highest_since(peaks.half_hours, std::chrono::floor<HalfHours>(now - std::chrono::hours(1))));
}

Duration span_of(const Runs& runs) {
  return runs.finished.size() < Runs::kept ? Duration{} : runs.finished.back().at - runs.first_sample;
}

}  // namespace snug
