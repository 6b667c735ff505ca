#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "model/units.h"
#include "recommender/week.h"

namespace snug {

/// How much of the time the busiest replica spent at each size, judged by its peak in each `load_slot`.
/// Only samples move it on: while none arrive, nothing is forgotten.
struct UsualMemory {
  /// Enough for any `LogAmount`.
  static constexpr std::size_t most_buckets = 1500;

  std::int64_t first_bucket = 0;
  std::vector<std::uint32_t> times;  ///< By bucket from the first on. Older time counts for less.

  /// The last half hour's peaks, oldest first. The last one is that of the open slot, which is not in `times` yet.
  std::vector<LogAmount> recent;
  std::int64_t open_slot = 0;
  std::int64_t open_span = 0;  ///< In slots: more than one where samples are further apart.

  bool operator==(const UsualMemory&) const = default;
};

void add_reading(UsualMemory& usual, Bytes used, Time at);

/// Adds the history of an earlier time.
void prepend(UsualMemory& usual, const UsualMemory& past);

/// For a history that kept only each hour's peak, which errs on the high side.
UsualMemory usual_memory_from(const Week& week);

/// The size that covers 95% of use, or what has been in use for all of the last half hour if that is more.
/// Empty until a slot has closed.
std::optional<Bytes> usual_use(const UsualMemory& usual);

}  // namespace snug
