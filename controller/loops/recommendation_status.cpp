#include "controller/loops/recommendation_status.h"

#include <algorithm>

namespace snug {
namespace {

bool close(const Amounts& a, const Amounts& b) {
  bool all = true;
  for_each_resource([&]<Unit U>(U) {
    const auto [low, high] = std::minmax(a.of<U>(), b.of<U>());
    all &= low == high || (low && *high - *low <= scale_down(*low, 1, 20));
  });
  return all;
}

}  // namespace

std::vector<Condition> recommender_conditions(const RecommenderState& state) {
  std::vector<Condition> conditions = conditions_for(Author::recommender, state.findings);
  const Condition no_pods{
      .type = "NoPodsMatched", .status = "True", .reason = "NoPodsMatched", .message = "No pods match this VPA object"};
  Condition provided = state.has_pods || state.has_recommendation ? Condition{} : no_pods;
  provided.type = "RecommendationProvided";
  provided.status = state.has_recommendation ? "True" : "False";
  conditions.push_back(std::move(provided));
  if (!state.has_pods) {
    conditions.push_back(no_pods);
  }
  if (state.unsupported) {
    conditions.push_back({.type = "ConfigUnsupported", .status = "True", .message = *state.unsupported});
  }
  return conditions;
}

bool differs_enough(const Recommendation& published, const Recommendation& next) {
  return !std::ranges::equal(published, next, [](const auto& before, const auto& after) {
    const ContainerRecommendation& a = before.second;
    const ContainerRecommendation& b = after.second;
    return before.first == after.first && a.target == b.target && a.uncapped_target == b.uncapped_target &&
           close(a.lower_bound, b.lower_bound) && close(a.upper_bound, b.upper_bound);
  });
}

ContainerRecommendation at_least(ContainerRecommendation next, const ContainerRecommendation& published) {
  using Field = ContainerRecommendation;
  for (const auto field : {&Field::target, &Field::lower_bound, &Field::upper_bound, &Field::uncapped_target}) {
    for_each_resource([&]<Unit U>(U) {
      auto& value = (next.*field).template of<U>();
      value = std::max(value, (published.*field).template of<U>());
    });
  }
  return next;
}

}  // namespace snug
