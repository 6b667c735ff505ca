#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/settings.h"
#include "test/unit/promise/simulation/cluster.h"

namespace snug::promise {

/// Something that a history may or may not reach.
struct Feature {
  std::string_view name;
  bool reached = false;
};

struct Judgement {
  std::vector<Breach> breaches;  ///< The first of each kind.
  std::vector<Feature> features;
  bool saves = false;  ///< In the end the pods request at most 70% of the template's CPU, or of its memory.
  int evictions_for_memory = 0;
  double memory_share = 0;  ///< What the pods request in the end, as a share of the template's.
};

/// Runs one history with snug and without, and compares the two.
Judgement judge_history(const Scenario& scenario, const Settings& flags);

/// The scenario, and what happened in both runs up to `until`.
std::string story_of(const Scenario& scenario, const Settings& flags, Time until);

}  // namespace snug::promise
