#include "cli/replay/result.h"

#include <algorithm>
#include <utility>

namespace snug::replay {
namespace {

constexpr auto all_figures = std::to_array<Figure>({
    {"memorySlack", "Memory slack", true, [](const Score& s) { return s.slack.memory / s.series; }},
    {"oomDays", "OOM days", true, [](const Score& s) { return 1.0 * s.oom_days / s.days; }},
    {"cpuSlack", "CPU slack", true, [](const Score& s) { return s.slack.cpu / s.series; }},
    {"cpuOver", "CPU over", true, [](const Score& s) { return s.cpu_over / s.series; }},
    {"resizesPerDay", "Resizes a day", false, [](const Score& s) { return 1.0 * s.resizes / s.days; }},
    {"evictionsPerDay", "Evictions a day", false, [](const Score& s) { return 1.0 * s.evictions / s.days; }},
});

/// Scores the rows of one series.
class Tally {
 public:
  void add(const Row& row, std::int64_t day, Totals requests, bool killed) {
    const double cores = units_of(requests.cpu) / 1000;
    const double bytes = units_of(requests.memory);
    used_ = {.cpu = used_.cpu + std::min(row.cores, cores), .memory = used_.memory + std::min(row.bytes, bytes)};
    requested_ = {.cpu = requested_.cpu + cores, .memory = requested_.memory + bytes};
    rows_ += 1;
    rows_over_ += row.cores > cores ? 1 : 0;
    score_.days += day != std::exchange(day_, day) ? 1 : 0;
    score_.oom_days += killed && day != std::exchange(oom_day_, day) ? 1 : 0;
  }

  void add_change(bool evicted) {
    score_.resizes += 1;
    score_.evictions += evicted ? 1 : 0;
  }

  Score score() const {
    if (rows_ == 0) {
      return {};
    }
    Score score = score_;
    score.series = 1;
    score.slack = {.cpu = requested_.cpu > 0 ? 1 - used_.cpu / requested_.cpu : 0,
                   .memory = 1 - used_.memory / requested_.memory};
    score.cpu_over = rows_over_ / rows_;
    return score;
  }

 private:
  Score score_;
  PerResource<double> used_;
  PerResource<double> requested_;
  double rows_ = 0;
  double rows_over_ = 0;
  std::int64_t day_ = -1;
  std::int64_t oom_day_ = -1;
};

}  // namespace

Score& Score::operator+=(const Score& other) {
  series += other.series;
  days += other.days;
  oom_days += other.oom_days;
  resizes += other.resizes;
  evictions += other.evictions;
  slack = {.cpu = slack.cpu + other.slack.cpu, .memory = slack.memory + other.slack.memory};
  cpu_over += other.cpu_over;
  return *this;
}

std::span<const Figure> figures() { return all_figures; }

Totals requests_at(const Run& run, Time at) {
  return std::prev(std::ranges::lower_bound(run.sizes, at, {}, &Size::after))->requests;
}

Run replay(std::span<const Row> rows, const Rules& rules, Algorithm algorithm) {
  const Time first = rows.front().at;
  // To snug, the start of 1970 means "never", and a recording may count from zero.
  const Duration shift = first < Time(std::chrono::years(1)) ? std::chrono::weeks(1000) : Duration{};
  SimulatedContainer container(rules, algorithm, first + shift);
  Run run{.sizes = {{.after = Time::min(), .requests = container.requests()}}};
  Tally tally;
  for (const Row& row : rows) {
    const Totals requests = container.requests();
    const int disruptions = container.disruptions();
    const bool killed = container.live({.at = row.at + shift, .cores = row.cores, .bytes = row.bytes});
    const bool scored = row.at - first >= rules.warm_up;
    if (killed) {
      run.kills.push_back(row.at);
    }
    if (scored) {
      tally.add(row, (row.at - first) / std::chrono::days(1), requests, killed);
    }
    if (container.requests() != requests) {
      run.sizes.push_back({.after = row.at, .requests = container.requests()});
      if (scored) {
        tally.add_change(container.disruptions() > disruptions);
      }
    }
  }
  run.score = tally.score();
  return run;
}

Result replay(Trace trace, const Rules& rules) {
  const std::vector<Row> rows = in_time_order(trace.rows);
  Result result{.trace = std::move(trace)};
  std::ranges::transform(algorithms, result.runs.begin(), [&](Algorithm each) { return replay(rows, rules, each); });
  return result;
}

PerAlgorithm<Score> scores_of(const Result& result) {
  PerAlgorithm<Score> scores;
  std::ranges::transform(result.runs, scores.begin(), &Run::score);
  return scores;
}

std::vector<SourceScores> by_source(std::span<const Result> results) {
  std::vector<SourceScores> sources;
  for (const Result& result : results) {
    auto source = std::ranges::find(sources, result.trace.source, &SourceScores::source);
    if (source == sources.end()) {
      source = sources.insert(source, {.source = result.trace.source});
    }
    for (std::size_t index = 0; index < algorithms.size(); ++index) {
      source->scores.at(index) += result.runs.at(index).score;
    }
  }
  return sources;
}

}  // namespace snug::replay
