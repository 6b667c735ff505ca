#pragma once

#include <optional>
#include <string>
#include <vector>

#include "controller/loops/conditions.h"
#include "model/vpa.h"
#include "recommender/advice.h"

/// What the recommender says in a VPA's status, and when that is worth a write.
namespace snug {

struct RecommenderState {
  bool has_recommendation = false;
  bool has_pods = false;
  std::optional<std::string> unsupported;
  std::vector<Finding> findings;
};

std::vector<Condition> recommender_conditions(const RecommenderState& state);

/// Equal but for the message of `LowConfidence`, which counts down.
bool same_but_for_time_left(const std::vector<Condition>& a, const std::vector<Condition>& b);

/// The bounds creep with every sample. Only a new target, or a bound that has moved by a twentieth, is news.
bool differs_enough(const Recommendation& published, const Recommendation& next);

/// For a container whose stored history has not been read: nothing falls below what was published, and it is young.
/// While that history is `expected_soon`, as after every restart, it stays as young or old as it was.
void make_up_for_missing_history(Advice& advice, const Vpa& vpa, const std::string& container, bool expected_soon);

}  // namespace snug
