#include "recommender/memory_request.h"

#include <algorithm>

#include "model/sizes.h"

namespace snug {
namespace {

/// The margin goes on the usual use, which is what creeps up, and not on a spike that may be a week old.
constexpr double usual_margin = 1.035;
constexpr Duration least_memory_history = std::chrono::hours(1);

}  // namespace

std::optional<Bytes> memory_to_cover(const ContainerHistory& container, Algorithm algorithm, bool stale, Time now) {
  const CheckpointExtras& facts = container.facts();
  const Bytes peak = container.memory_peak();
  const std::optional<Bytes> usual = usual_use(facts.usual_memory);
  if (!usual || std::max(facts.peaks.sampled.memory, span_of(facts.peaks.runs)) < least_memory_history) {
    return std::nullopt;
  }
  const Bytes with_margin = scaled(std::min(*usual, peak), usual_margin);
  // `lean` bets that a rise is seen, that the neighbours have room for it, and that an eviction loses no work.
  const bool evicted = facts.last_eviction > Time{} && now < facts.last_eviction + Peaks::length;
  const bool bets = algorithm == Algorithm::lean && !stale && !evicted && !container.is_of_job();
  return bets ? with_margin : std::max(with_margin, peak);
}

Bytes following_request(Bytes needed, std::optional<Bytes> current, bool may_lower) {
  const Bytes fresh = whole_mebibytes(needed);
  if (current && needed > *current) {
    return std::max(fresh, whole_mebibytes(least_rise(*current)));
  }
  return !current || (may_lower && fresh < *current && noticeable<Bytes>(current, fresh)) ? fresh : *current;
}

}  // namespace snug
