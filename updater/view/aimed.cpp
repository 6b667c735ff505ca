#include <algorithm>

#include "model/aim.h"
#include "model/fit/limit_rule.h"
#include "model/following.h"
#include "model/left_alone.h"
#include "model/quantity.h"
#include "updater/view/steps.h"

namespace snug::planning {
namespace {

Totals own_peak(const Member& member, const Container& container) {
  const RecentMemory* usage = find_in(memory_of(member), container.name);
  return {.memory = usage == nullptr ? 0_B : std::max(usage->latest, usage->peak)};
}

/// Trouble and a person's raise keep a limit from falling by its rule, even where the request is at its target.
template <Unit U>
void say_why_limit_stays(const Container& container, const Leasts& leasts, U aim, LimitFacts<U> facts,
                         Remarks& remarks) {
  facts.least = U{};
  for (const Least& least : leasts) {
    const std::optional<U> limit = least.size.limits.of<U>();
    const bool by_template = least.reason == Reason::trouble_below_template || least.reason == Reason::template_raised;
    if (by_template && limit && *limit > limit_for(aim, facts)) {
      remarks.hold(
          Cut{container.name, U::resource, least.reason, "a limit of " + describe_least(to_text(*limit), least)});
    }
  }
}

Aimed aimed_for(const Container& container, const Leasts& leasts, const Totals& used, const Terms& terms,
                Remarks& remarks) {
  const ContainerPolicy& policy = policy_for(terms.vpa, container.name);
  Aimed aimed{.aim = aim_of(container, terms), .least = highest(leasts)};
  for_each_resource([&]<Unit U>(U zero) {
    std::optional<U>& aim = aimed.aim.of<U>();
    aim = scaled_by_hpa(container.name, U::resource, terms) ? aim : within_policy(aim, policy);
    const U limit = or_zero<U>(container.resources.limits);
    if (!aim || limit == zero || policy.requests_only) {
      return;
    }
    const LimitFacts<U> facts = limit_facts(container, terms, limit, or_zero<U>(aimed.least.limits), used.of<U>());
    aimed.limits.of<U>() = limit_for(*aim, facts);
    if (updates_pods(terms.vpa)) {
      say_why_limit_stays(container, leasts, *aim, facts, remarks);
    }
    if (const U due = least_by_rule(facts); due > limit) {
      aimed.limits_due.of<U>() = due;
    }
  });
  aimed.resting = aimed.aim;
  if (aimed.aim.memory && followed_memory(container, terms)) {
    aimed.resting.memory = within_policy(resting_aim_of(container, terms).memory, policy);
  }
  if (const std::optional<Millicores> load = aimed.aim.cpu ? followed_cpu(container, terms) : std::nullopt) {
    aimed.following = within_policy(std::max(load, aimed.least.requests.cpu), policy);
  }
  return aimed;
}

}  // namespace

void aim(const Given& given, const WorkloadRecord& record, PodView& pod) {
  const Terms terms = terms_of(given, record, pod);
  pod.aimed.resize(pod.pod.containers.size());
  for (std::size_t i = 0; i < pod.aimed.size(); ++i) {
    const Container& container = pod.pod.containers[i];
    if (!is_sized(container, given.vpa, pod.pod_template)) {
      continue;
    }
    const Leasts leasts = leasts_of(container, terms);
    pod.aimed[i] = aimed_for(container, leasts, own_peak(pod.member, container), terms, pod.remarks);
    if (updates_pods(given.vpa)) {
      pod.remarks.hold(cuts_by(leasts, container, terms));
    }
  }
}

}  // namespace snug::planning
