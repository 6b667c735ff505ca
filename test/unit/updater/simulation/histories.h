#pragma once

#include <cstdint>
#include <string>

#include "test/unit/updater/simulation/controller.h"

namespace snug::simulation {

struct Result {
  std::string violation;  ///< Empty if every promise held.
  Tally tally;
  int plans = 0;
};

/// A random workload through a storm of random events, then through three calm days. `story` gets what happened.
Result random_history(std::uint64_t seed, Sabotage sabotage = Sabotage::none, std::string* story = nullptr);

/// Days of a load that peaks at noon, on nodes where other pods take whatever room is given up. With `follows` the
/// request follows the load; without, the target itself does.
Result days_and_nights(std::uint64_t seed, bool follows);

/// A container is killed while a resize of its pod is being sent, or soon after. Its limit must rise at once, with no
/// pass to help.
Result kill_during_resize(std::uint64_t seed, std::string* story = nullptr);

/// Fewer in a build without optimisation.
int histories_to_run();

}  // namespace snug::simulation
