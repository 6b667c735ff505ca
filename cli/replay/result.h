#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "cli/replay/container.h"
#include "cli/replay/trace.h"

namespace snug::replay {

inline constexpr std::array algorithms{Algorithm::classic, Algorithm::steady, Algorithm::adaptive, Algorithm::lean};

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
  PerResource<double> requested;  ///< Each series' mean, in cores or bytes.
  double memory_limits = 0;
  PerResource<double> over;
  int nodes = 0;  ///< These two take many series, so only a source has them.
  int overflowing_nodes = 0;

  /// Kills that the template's limit would have spared. These count from the first row, in series of any length.
  int caused_kills = 0;
  int series_with_caused_kills = 0;

  Score& operator+=(const Score& other);
};

struct Figure {
  /// A `count` needs no scored row.
  enum class Kind : std::uint8_t { share, decimal, bytes, count };

  std::string_view key;
  std::string_view label;
  Kind kind;
  double (*of)(const Score&);  ///< NaN where there is nothing to divide by.
};

std::span<const Figure> figures();

/// The size in force for the rows after `after`.
struct Size {
  Time after;
  Resources resources;
};

struct Kill {
  Time at;
  bool caused = false;  ///< The template's limit would have held that row.
};

/// What one algorithm did with one trace.
struct Run {
  std::vector<Size> sizes;
  std::vector<Kill> kills;
  Score score;  ///< Of no series if the trace ends within the warm-up.
};

const Resources& size_at(const Run& run, Time at);

/// `rows` are in time order.
Run replay(std::span<const Row> rows, const Rules& rules, Algorithm algorithm);

struct Result {
  Trace trace;
  Time scored_from;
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
