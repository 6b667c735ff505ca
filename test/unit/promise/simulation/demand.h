#pragma once

#include "test/unit/promise/simulation/scenario.h"

/// What a container asks of its node. That never depends on its size.
namespace snug::promise {

/// One run of one container.
struct Activity {
  const Release& release;
  std::size_t container = 0;
  Time began;        ///< For a Job: when the Job did.
  Time since;        ///< When the container last started.
  int replicas = 1;  ///< How many share the load.
};

/// What it cannot do without. For a Deployment it changes only on the hour.
Totals need_of(const Scenario& scenario, const Activity& activity, Time now);

/// What a sample shows: CPU up to its limit, and page cache in whatever memory is left.
Totals use_of(const Scenario& scenario, const Activity& activity, const Amounts& limits, Time now);

/// When a Job's container loads its data.
Time loads_data_at(const CronJob& job, Time since);

Duration time_to_start(const Program& program, std::optional<Millicores> limit);

inline Time hour_of(Time time) { return std::chrono::floor<std::chrono::hours>(time); }

}  // namespace snug::promise
