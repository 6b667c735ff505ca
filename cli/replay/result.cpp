#include "cli/replay/result.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "cli/replay/node_overflow.h"

namespace snug::replay {
namespace {

using Kind = Figure::Kind;

double overflow_in(const Score& score) {
  return score.nodes > 0 ? 1.0 * score.overflowing_nodes / score.nodes : std::numeric_limits<double>::quiet_NaN();
}

constexpr auto all_figures = std::to_array<Figure>({
    {"memorySlack", "Memory slack", Kind::share, [](const Score& s) { return s.slack.memory / s.series; }},
    {"memoryRequested", "Memory requested", Kind::bytes, [](const Score& s) { return s.requested.memory; }},
    {"memoryLimits", "Memory limits", Kind::bytes, [](const Score& s) { return s.memory_limits; }},
    {"memoryOver", "Memory over", Kind::share, [](const Score& s) { return s.over.memory / s.series; }},
    {"nodeOverflow", "Node overflow", Kind::share, overflow_in},
    {"causedKills", "Caused kills", Kind::count, [](const Score& s) { return 1.0 * s.caused_kills; }},
    {"seriesWithCausedKills", "Series with one", Kind::count,
     [](const Score& s) { return 1.0 * s.series_with_caused_kills; }},
    {"oomDays", "OOM days", Kind::share, [](const Score& s) { return 1.0 * s.oom_days / s.days; }},
    {"daysWithKills", "Days with a kill", Kind::count, [](const Score& s) { return 1.0 * s.oom_days; }},
    {"cpuSlack", "CPU slack", Kind::share, [](const Score& s) { return s.slack.cpu / s.series; }},
    {"cpuRequested", "CPU requested", Kind::decimal, [](const Score& s) { return s.requested.cpu; }},
    {"cpuOver", "CPU over", Kind::share, [](const Score& s) { return s.over.cpu / s.series; }},
    {"resizesPerDay", "Resizes a day", Kind::decimal, [](const Score& s) { return 1.0 * s.resizes / s.days; }},
    {"evictionsPerDay", "Evictions a day", Kind::decimal, [](const Score& s) { return 1.0 * s.evictions / s.days; }},
});

/// Scores the rows of one series.
class Tally {
 public:
  void add(const Row& row, std::int64_t day, const Resources& size, bool killed) {
    const double cores = units_of(or_zero<Millicores>(size.requests)) / 1000;
    const double bytes = units_of(or_zero<Bytes>(size.requests));
    memory_limits_ += units_of(or_zero<Bytes>(size.limits));
    used_ = {.cpu = used_.cpu + std::min(row.cores, cores), .memory = used_.memory + std::min(row.bytes, bytes)};
    requested_ = {.cpu = requested_.cpu + cores, .memory = requested_.memory + bytes};
    rows_ += 1;
    rows_over_.cpu += row.cores > cores ? 1 : 0;
    rows_over_.memory += row.bytes > bytes ? 1 : 0;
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
    score.requested = {.cpu = requested_.cpu / rows_, .memory = requested_.memory / rows_};
    score.memory_limits = memory_limits_ / rows_;
    score.over = {.cpu = rows_over_.cpu / rows_, .memory = rows_over_.memory / rows_};
    return score;
  }

 private:
  Score score_;
  PerResource<double> used_;
  PerResource<double> requested_;
  double memory_limits_ = 0;
  double rows_ = 0;
  PerResource<double> rows_over_;
  std::int64_t day_ = -1;
  std::int64_t oom_day_ = -1;
};

/// An operator whose samples come this far apart would set `--usage-stale-after` to match, or else every step would
/// count as an outage.
Rules at_step_of(std::span<const Row> rows, Rules rules) {
  std::vector<Duration> steps;
  steps.reserve(rows.size());
  for (std::size_t index = 1; index < rows.size(); ++index) {
    steps.push_back(rows[index].at - rows[index - 1].at);
  }
  if (!steps.empty()) {
    const auto median = steps.begin() + std::ssize(steps) / 2;
    std::ranges::nth_element(steps, median);
    rules.recommender.stale_after = std::max(rules.recommender.stale_after, *median * 2);
  }
  return rules;
}

}  // namespace

Score& Score::operator+=(const Score& other) {
  series += other.series;
  days += other.days;
  oom_days += other.oom_days;
  resizes += other.resizes;
  evictions += other.evictions;
  slack = {.cpu = slack.cpu + other.slack.cpu, .memory = slack.memory + other.slack.memory};
  requested = {.cpu = requested.cpu + other.requested.cpu, .memory = requested.memory + other.requested.memory};
  memory_limits += other.memory_limits;
  over = {.cpu = over.cpu + other.over.cpu, .memory = over.memory + other.over.memory};
  nodes += other.nodes;
  overflowing_nodes += other.overflowing_nodes;
  caused_kills += other.caused_kills;
  series_with_caused_kills += other.series_with_caused_kills;
  return *this;
}

std::span<const Figure> figures() { return all_figures; }

const Resources& size_at(const Run& run, Time at) {
  return std::prev(std::ranges::lower_bound(run.sizes, at, {}, &Size::after))->resources;
}

Run replay(std::span<const Row> rows, const Rules& rules, Algorithm algorithm) {
  const Time first = rows.front().at;
  // To snug, the start of 1970 means "never", and a recording may count from zero.
  const Duration shift = first < Time(std::chrono::years(1)) ? std::chrono::weeks(1000) : Duration{};
  SimulatedContainer container(at_step_of(rows, rules), algorithm, first + shift);
  Run run{.sizes = {{.after = Time::min(), .resources = container.size()}}};
  Tally tally;
  for (const Row& row : rows) {
    const Resources size = container.size();
    const int disruptions = container.disruptions();
    const bool killed = container.live({.at = row.at + shift, .cores = row.cores, .bytes = row.bytes});
    const bool scored = row.at - first >= rules.warm_up;
    if (killed) {
      run.kills.push_back({.at = row.at, .caused = row.bytes <= units_of(rules.start.memory)});
    }
    if (scored) {
      tally.add(row, (row.at - first) / std::chrono::days(1), size, killed);
    }
    if (container.size() != size) {
      run.sizes.push_back({.after = row.at, .resources = container.size()});
      if (scored && &row != &rows.back()) {
        tally.add_change(container.disruptions() > disruptions);
      }
    }
  }
  run.score = tally.score();
  run.score.caused_kills = static_cast<int>(std::ranges::count_if(run.kills, &Kill::caused));
  run.score.series_with_caused_kills = std::min(run.score.caused_kills, 1);
  return run;
}

Result replay(Trace trace, const Rules& rules) {
  const std::vector<Row> rows = in_time_order(trace.rows);
  Result result{.trace = std::move(trace), .scored_from = rows.front().at + rules.warm_up};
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
  for (const Result& first : results) {
    if (std::ranges::count(sources, first.trace.source, &SourceScores::source) > 0) {
      continue;
    }
    std::vector<const Result*> own;
    for (const Result& result : results) {
      if (result.trace.source == first.trace.source) {
        own.push_back(&result);
      }
    }
    PerAlgorithm<Score>& scores = sources.emplace_back(SourceScores{first.trace.source, node_overflow(own)}).scores;
    for (const Result* result : own) {
      for (std::size_t index = 0; index < algorithms.size(); ++index) {
        scores.at(index) += result->runs.at(index).score;
      }
    }
  }
  return sources;
}

}  // namespace snug::replay
