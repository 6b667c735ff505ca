#include "controller/loops/differences.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "controller/loops/conditions.h"
#include "platform/log/log.h"

namespace snug {
namespace {

bool upstream_has(Reason reason) {
  using enum Reason;
  static const std::set<Reason> shared{min_allowed,  max_allowed,   requests_only,      outside_bounds,
                                       drifted,      quick_oom,     boost_ended,        boosted,
                                       min_replicas, within_bounds, eviction_tolerance, eviction_requirements};
  return shared.contains(reason);
}

/// These say only that one step waits for another.
bool is_passing(Reason reason) {
  using enum Reason;
  return std::set{resize_under_way, canary_under_way, new_vpa, cooling_down, soaking, cache_stale}.contains(reason);
}

}  // namespace

std::vector<std::string> differences(const Vpa& vpa, const Recommendation& own, bool resolved) {
  if (is_true(vpa.conditions, "ConfigUnsupported") == resolved) {
    return {resolved ? "upstream cannot resolve the target, but snug can, and would begin to act"
                     : "snug cannot use this VPA"};
  }
  std::vector<std::string> found;
  for (const auto& [container, recommended] : own) {
    const auto theirs = vpa.recommendation.find(container);
    if (theirs == vpa.recommendation.end()) {
      found.push_back(fmt::format("{} would get a recommendation", container));
      continue;
    }
    for_each_resource([&]<Unit U>(U) {
      const U before = theirs->second.target.of<U>().value_or(U{});
      const U after = recommended.target.template of<U>().value_or(U{});
      if (std::max(before, after) - std::min(before, after) > scale_down(before, 1, 10)) {
        found.push_back(fmt::format("the {} target of {} would be over a tenth {}", name_of(U::resource), container,
                                    after > before ? "higher" : "lower"));
      }
    });
  }
  return found;
}

std::vector<std::string> differences(const Plan& plan) {
  std::set<std::string> found;
  for (const Action& action : plan.actions) {
    const bool changes_size = action.kind == Action::Kind::resize || action.kind == Action::Kind::evict;
    if (changes_size && !upstream_has(action.reason)) {
      found.insert(fmt::format("snug would act: {}", text_of(action.reason).name));
    }
  }
  for (const Hold& hold : plan.holds) {
    if (!upstream_has(hold.reason) && !is_passing(hold.reason)) {
      found.insert(fmt::format("snug would hold back: {}", text_of(hold.reason).name));
    }
  }
  return {found.begin(), found.end()};
}

void tell_differences(const Key& vpa, std::vector<std::string> found, std::vector<std::string>& told) {
  if (!found.empty() && found != told) {
    log::info("differs from upstream",
              {{"vpa", to_string(vpa)}, {"differences", fmt::to_string(fmt::join(found, "; "))}});
  }
  told = std::move(found);
}

}  // namespace snug
