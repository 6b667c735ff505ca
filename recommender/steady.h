#pragma once

#include <cstddef>
#include <optional>

#include "model/resources.h"
#include "recommender/estimate.h"
#include "recommender/week.h"

namespace snug {

/// What `steady` reads from a week's closed hours. It changes only when an hour closes.
struct WeekSummary {
  std::size_t hours = 0;
  Millicores busy_cpu;  ///< The hourly mean that only the busiest hours pass.
  Bytes peak;
  double margin = 0;    ///< What memory's jumpiness calls for on top of a new peak, as a factor.
  Bytes expected_peak;  ///< The highest of the peaks, each with what is left of that margin at its age.
};

WeekSummary summarise(const Week& week);

/// The size that a container has, and what changing it costs.
struct SizeInUse {
  /// Whether a change costs no restart. Where it does, sizes are roomier and change more rarely.
  PerResource<bool> free;
  Amounts published;  ///< The last uncapped target, which stands while it is close enough.
  Totals requested;   ///< What the pods ask for now.
  /// Until the week is this long, no target is below classic's.
  std::size_t young_hours = 24;
};

/// The size that covers the week, before needs. `open_peak` is the memory peak of the hour that is not in `summary`
/// yet.
Estimates steady_estimate(const WeekSummary& summary, std::optional<Bytes> open_peak, const Estimates& classic,
                          const SizeInUse& in_use);

}  // namespace snug
