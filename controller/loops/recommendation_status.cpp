#include "controller/loops/recommendation_status.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "model/own_size.h"
#include "recommender/heavy_nodes.h"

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

/// Each node keeps the larger of its two sizes. The new ones come first, as nothing else covers their use.
void keep_own_sizes(ByName<OwnSize>& next, const ByName<OwnSize>& published) {
  for (const auto& [node, before] : published) {
    if (next.size() < most_heavy_nodes || next.contains(node)) {
      OwnSize& own = next[node];
      own.target = {std::max(own.target.cpu, before.target.cpu), std::max(own.target.memory, before.target.memory)};
      own.memory_peak = std::max(own.memory_peak, before.memory_peak);
      own.kill_limit = std::max(own.kill_limit, before.kill_limit);
      own.kill_limit_until = std::max(own.kill_limit_until, before.kill_limit_until);
    }
  }
}

}  // namespace

std::vector<Condition> recommender_conditions(const RecommenderState& state) {
  std::vector<Finding> findings;
  std::vector<std::string> young;
  for (const Finding& finding : state.findings) {
    if (finding.reason == Reason::low_confidence) {
      young.push_back(finding.subject + ": " + finding.detail);
    } else {
      findings.push_back(finding);
    }
  }
  std::vector<Condition> conditions = conditions_for(Author::recommender, findings);
  if (!young.empty()) {
    const Finding all{.reason = Reason::low_confidence, .detail = fmt::to_string(fmt::join(young, "; "))};
    const std::string name(low_confidence);
    conditions.push_back({.type = name, .status = "True", .reason = name, .message = describe(all)});
  }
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

bool same_but_for_time_left(const std::vector<Condition>& a, const std::vector<Condition>& b) {
  return std::ranges::equal(a, b, [](const Condition& one, const Condition& other) {
    return one == other || (one.type == low_confidence && other.type == one.type && other.status == one.status);
  });
}

bool differs_enough(const Recommendation& published, const Recommendation& next) {
  return !std::ranges::equal(published, next, [](const auto& before, const auto& after) {
    const ContainerRecommendation& a = before.second;
    const ContainerRecommendation& b = after.second;
    return before.first == after.first && a.target == b.target && a.uncapped_target == b.uncapped_target &&
           close(a.lower_bound, b.lower_bound) && close(a.upper_bound, b.upper_bound);
  });
}

void make_up_for_missing_history(Advice& advice, const Vpa& vpa, const std::string& container, bool expected_soon) {
  if (const ContainerRecommendation* published = find_in(vpa.recommendation, container)) {
    advice.recommendation[container] = at_least(advice.recommendation[container], *published);
  }
  const ContainerObserved& before = observed_of(vpa, container);
  ContainerObserved& seen = advice.observed.containers[container];
  seen.young = before.young || !expected_soon;
  seen.target_once_on = {};
  for_each_resource([&]<Unit U>(U) {
    seen.peak.of<U>() = std::max(seen.peak.of<U>(), before.peak.of<U>());
    seen.long_history.of<U>() = !seen.young && before.long_history.of<U>();
  });
  seen.kill_limit = std::max(seen.kill_limit, before.kill_limit);
  seen.kill_limit_until = std::max(seen.kill_limit_until, before.kill_limit_until);
  if (const ByName<OwnSize>& published = own_sizes_of(vpa, container); !published.empty()) {
    keep_own_sizes(advice.observed.own_sizes[container], published);
  }
  std::erase_if(advice.notes,
                [&](const Note& note) { return note.reason == Reason::low_confidence && note.container == container; });
  if (seen.young) {
    advice.notes.push_back({Reason::low_confidence, container, "until its stored history can be read"});
  }
}

}  // namespace snug
