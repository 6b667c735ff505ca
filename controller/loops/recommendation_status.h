#pragma once

#include <optional>
#include <string>
#include <vector>

#include "controller/loops/conditions.h"
#include "model/vpa.h"

/// What the recommender says in a VPA's status, and when that is worth a write.
namespace snug {

struct RecommenderState {
  bool has_recommendation = false;
  bool has_pods = false;
  std::optional<std::string> unsupported;
  std::vector<Finding> findings;
};

std::vector<Condition> recommender_conditions(const RecommenderState& state);

/// The bounds creep with every sample. Only a new target, or a bound that has moved by a twentieth, is news.
bool differs_enough(const Recommendation& published, const Recommendation& next);

/// For a container whose history could not be read: `next`, but nothing in it below what was published.
ContainerRecommendation at_least(ContainerRecommendation next, const ContainerRecommendation& published);

}  // namespace snug
