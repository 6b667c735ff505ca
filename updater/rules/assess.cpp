#include <algorithm>

#include "model/sizes.h"
#include "updater/refusals.h"
#include "updater/rules/rules.h"

namespace snug::planning {
namespace {

/// The pod's usage, less the containers whose limit must stay: without usage, `fit` lowers no limit.
PodMemory memory_that_may_shrink(const Pass& pass, const Candidate& candidate) {
  PodMemory memory = memory_of(*candidate.member);
  for (const Container& container : candidate.pod->containers) {
    if (cannot_lower_limit(pass, candidate, container)) {
      memory.erase(container.name);
    }
  }
  return memory;
}

/// Whether any limit that `wanted` lowers has to stay.
bool set_aside_fixed_limits(const Pass& pass, Candidate& candidate, const Sizes& wanted) {
  bool any = false;
  for (const Change& change : changes_between(*candidate.pod, candidate.spec, wanted)) {
    const auto why =
        change.lowers_memory_limit() ? cannot_lower_limit(pass, candidate, *change.container) : std::nullopt;
    any = any || why;
    if (why && noticeable(change.from, change.to)) {
      hold(candidate, *why);
      candidate.obstacles.push_back({why->reason, why->detail, change.container->name, Resource::memory});
    }
  }
  return any;
}

Sizes wanted_in_place(const Pass& pass, Candidate& candidate) {
  const Aims targets = held_targets(pass, candidate);
  Fit fit = fit_in_place(pass, candidate, targets, memory_of(*candidate.member));
  hold(candidate, fit.cuts);
  for (const Cut& cut : fit.cuts) {
    if (cut.reason == Reason::qos_class) {
      candidate.obstacles.push_back({cut.reason, cut.detail, cut.container, cut.resource});
    }
  }
  if (set_aside_fixed_limits(pass, candidate, fit.sizes)) {
    fit = fit_in_place(pass, candidate, targets, memory_that_may_shrink(pass, candidate));
  }
  follow_load(pass, candidate, fit.sizes);
  return std::move(fit.sizes);
}

bool goes_below_floor(const Pass& pass, const Candidate& candidate, const Change& change) {
  const Resources& floor = floor_of(candidate.record.floors, change.container->name, pass.now);
  const Resources most{.requests = policy_for(pass.vpa, change.container->name).max_allowed};
  return exceeds(change.from, change.to) && exceeds(floor, change.to) && !exceeds(change.from, most);
}

void file_by_cost(const Pass& pass, Candidate& candidate, std::span<const Change> changes) {
  for (const Change& change : changes) {
    if (goes_below_floor(pass, candidate, change)) {
      hold(candidate, held(Reason::floor));
    } else if (cost_of(*change.container, change.resource, pass.record) == Cost::free) {
      candidate.free.push_back(change);
    } else if (admission_sees(*change.container, template_of(*candidate.member))) {
      candidate.restarting.push_back(change);
    } else {
      hold(candidate, held(Reason::sidecar, change.container->name + " would restart"));
    }
  }
}

/// The requests that were deferred, as far as the node's free room goes.
Aims targets_within(Totals room, std::span<const Obstacle> obstacles, Time now) {
  Aims targets;
  for (const Obstacle& obstacle : obstacles) {
    if (obstacle.reason != Reason::resize_deferred || !obstacle.wanted || now < obstacle.evict_from) {
      continue;
    }
    for_each_resource([&]<Unit U>(U zero) {
      const U has = obstacle.wanted->from.requests.of<U>().value_or(zero);
      const U growth = std::min(obstacle.wanted->to.requests.of<U>().value_or(zero) - has, room.of<U>());
      if (growth > zero) {
        targets[obstacle.container].of<U>() = has + growth;
        room.of<U>() -= growth;
      }
    });
  }
  return targets;
}

}  // namespace

void sort_changes_by_cost(Pass& pass, Candidate& candidate) {
  const Member& member = *candidate.member;
  const bool may_change = resizes_pods(pass.vpa)
                              ? !is_on_target(pass.workload, member, pass.now)
                              : may_be_worth_disrupting(pass.workload, member, pass.settings, pass.now);
  candidate.assessed = may_change || kills_go_on(*candidate.pod, candidate.record, pass.now);
  if (!may_change || !resizes_pods(pass.vpa) || candidate.pod->phase == Phase::pending) {
    return;
  }
  if (const auto why = cannot_resize(pass.settings, member)) {
    hold(candidate, *why);
    candidate.obstacles.push_back({why->reason, why->detail});
    return;
  }
  const Sizes wanted = wanted_in_place(pass, candidate);
  Changes changes = worth_making(changes_between(*candidate.pod, candidate.spec, wanted), pass.vpa);
  if (!changes.empty() &&
      !meets_eviction_requirements(pass.vpa, *candidate.pod, with_changes(candidate.spec, changes))) {
    hold(candidate, held(Reason::eviction_requirements));
    return;
  }
  set_aside_refused(pass, candidate, changes);
  file_by_cost(pass, candidate, changes);
}

void take_what_fits(Pass& pass, Candidate& candidate) {
  const std::optional<Totals> room = room_beside(candidate);
  const Aims targets = room ? targets_within(*room, candidate.obstacles, pass.now) : Aims{};
  if (targets.empty() || std::ranges::count(pass.filled_nodes, candidate.member->node) > 0) {
    return;
  }
  Changes changes = changes_between(*candidate.pod, candidate.spec, fit_in_place(pass, candidate, targets, {}).sizes);
  // Only what is less than the kubelet has already turned down.
  std::erase_if(changes, [&](const Change& change) {
    return change.is_decrease() || !noticeable({.requests = change.from.requests}, {.requests = change.to.requests}) ||
           std::ranges::any_of(candidate.record.refusals, [&](const Refusal& refusal) {
             const Resources asked = part_of(size_of(refusal.asked, change.container->name), change.resource);
             return pass.now < expiry_of(refusal) && asked.requests != Amounts{} &&
                    !exceeds({.requests = asked.requests}, change.to);
           });
  });
  candidate.free.clear();
  file_by_cost(pass, candidate, changes);
  resize_freely(pass, candidate, candidate.free, Reason::resize_deferred);
  if (candidate.taken) {
    pass.filled_nodes.push_back(candidate.member->node);
  }
}

}  // namespace snug::planning
