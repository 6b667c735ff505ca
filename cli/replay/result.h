#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "cli/replay/container.h"
#include "cli/replay/trace.h"

namespace snug::replay {

inline constexpr std::array algorithms{Algorithm::classic, Algorithm::steady, Algorithm::adaptive};

template <class T>
using PerAlgorithm = std::array<T, algorithms.size()>;

/// Sums over scored series, from which the figures follow.
struct Score {
  int series = 0;
  int days = 0;
  int oom_days = 0;
  int resizes = 0;
  int evictions = 0;
  PerResource<double> slack;
  double cpu_over = 0;

  Score& operator+=(const Score& other);
};

struct Figure {
  std::string_view key;
  std::string_view label;
  bool is_share;
  double (*of)(const Score&);
};

std::span<const Figure> figures();

/// The requests in force for the rows after `after`.
struct Size {
  Time after;
  Totals requests;
};

/// What one algorithm did with one trace.
struct Run {
  std::vector<Size> sizes;
  std::vector<Time> kills;
  Score score;  ///< Of no series if the trace ends within the warm-up.
};

Totals requests_at(const Run& run, Time at);

/// `rows` are in time order.
Run replay(std::span<const Row> rows, const Rules& rules, Algorithm algorithm);

struct Result {
  Trace trace;
  PerAlgorithm<Run> runs;
};

Result replay(Trace trace, const Rules& rules);

PerAlgorithm<Score> scores_of(const Result& result);

struct SourceScores {
  std::string source;
  PerAlgorithm<Score> scores;
};

/// In the order in which the sources first appear.
std::vector<SourceScores> by_source(std::span<const Result> results);

}  // namespace snug::replay
