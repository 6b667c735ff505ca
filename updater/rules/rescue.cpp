#include <fmt/format.h>

#include <algorithm>

#include "model/quantity.h"
#include "model/sizes.h"
#include "updater/rules/rules.h"

namespace snug::planning {
namespace {

/// For so long after a kill, another restart is part of the same outage.
constexpr Duration still_down = 2min;

bool is_down(const Pod& pod, const Container& container, Time now) {
  const auto& since = container.status.running_since;
  return !pod.ready || !since || (recent_kill(pod, container, now) != nullptr && now < *since + still_down);
}

Reason cause_of(const Candidate& candidate, const Change& change) {
  return candidate.record.floors.find(change.container->name)->second.reason;
}

/// What it takes to bring `base` up to the floors that snug itself has set.
Changes raises_needed(const Pass& pass, Candidate& candidate, const Sizes& base, std::optional<Bytes> room = {}) {
  Aims targets;
  LimitFloors limits;
  for (const auto& entry : candidate.record.floors) {
    const Resources& floor = entry.second.size;
    const Resources& size = size_of(base, entry.first);
    if (entry.second.reason == Reason::floor) {
      continue;
    }
    for_each_resource([&]<Unit U>(U) {
      if (floor.requests.of<U>() > size.requests.of<U>()) {
        targets[entry.first].of<U>() = floor.requests.of<U>();
      }
    });
    if (size.limits.memory && floor.limits.memory > size.limits.memory) {
      limits[entry.first] = std::min(*floor.limits.memory, *size.limits.memory + room.value_or(Bytes::max()));
      // fit changes only what has a target.
      targets[entry.first].memory = std::max({floor.requests.memory, size.requests.memory, std::optional(1_B)});
    }
  }
  if (targets.empty()) {
    return {};
  }
  // Without usage, fit lowers no limit.
  const Fit fit = fit_running(with_sizes(*candidate.pod, base), targets, pass.vpa, surroundings_of(pass, candidate), {},
                              pass.now, limits);
  for (const Cut& cut : fit.cuts) {
    if (cut.reason != Reason::usage_unknown) {
      hold(candidate, {&cut, 1});
    }
  }
  Changes changes = changes_between(*candidate.pod, base, fit.sizes);
  std::erase_if(changes, [](const Change& change) { return exceeds(change.from, change.to); });
  return changes;
}

/// Where the node had no room for a raise, a smaller one is better than none.
Changes raises_possible(Pass& pass, Candidate& candidate, const Sizes& base) {
  Changes changes = raises_needed(pass, candidate, base);
  set_aside_refused(pass, candidate, changes);
  const std::optional<Totals> room = room_beside(candidate);
  if (changes.empty() && room &&
      std::ranges::count(candidate.obstacles, Reason::resize_deferred, &Obstacle::reason) > 0) {
    changes = worth_making(raises_needed(pass, candidate, base, room->memory), pass.vpa);
    set_aside_refused(pass, candidate, changes);
  }
  candidate.obstacles.clear();
  return changes;
}

bool may_go_now(Pass& pass, const Candidate& candidate, const Change& change) {
  if (is_down(*candidate.pod, *change.container, pass.now)) {
    return true;
  }
  return cost_of(*change.container, change.resource, pass.record) == Cost::free &&
         (cause_of(candidate, change) != Reason::near_limit || !trial_holds_back(pass, change));
}

std::string evidence_of_need(const Candidate& candidate, const Change& change) {
  const std::string& name = change.container->name;
  const Raises* raises = find_in(candidate.record.raises, name);
  const RecentMemory* usage = find_in(memory_of(*candidate.member), name);
  const Reason cause = cause_of(candidate, change);
  if (cause == Reason::near_limit && usage != nullptr) {
    return fmt::format("{} uses {}, and rising", name, to_string(usage->latest));
  }
  if (cause != Reason::harm_after_decrease && raises != nullptr && raises->kills > 0) {
    return fmt::format("{} was killed at {}, kill {} today", name, to_string(raises->last_hit), raises->kills);
  }
  return fmt::format("{} last ran well with {}", name, to_string(candidate.record.floors.find(name)->second.size));
}

}  // namespace

void raise_to_floors(Pass& pass, Candidate& candidate) {
  if (candidate.record.floors.empty() || !updates_pods(pass.vpa) || candidate.pod->node.empty() ||
      cannot_resize(pass.settings, *candidate.member)) {
    return;
  }
  // The kubelet applies all of a spec or none of it, so whatever it is stuck on has to go.
  const std::optional<Resize> previous = candidate.record.resize;
  const Sizes base =
      is_stuck(candidate.progress)
          ? keeping_raised_limits(pass, candidate, sizes_in_force(*candidate.pod, previous ? previous->from : Sizes{}))
          : candidate.spec;
  Changes changes = raises_possible(pass, candidate, base);
  std::erase_if(changes, [&](const Change& change) { return !may_go_now(pass, candidate, change); });
  Sizes to = with_changes(base, changes);
  if (changes.empty() || to == candidate.spec || !keeps_qos(candidate, to)) {
    return;
  }

  Action& action = resize(pass, candidate, std::move(to), cause_of(candidate, changes.front()),
                          evidence_of_need(candidate, changes.front()));
  action.urgent = true;
  action.record.resize->from = base;
  start_trial(pass, changes);
  for (const Change& change : changes) {
    const auto raises = action.record.raises.find(change.container->name);
    if (raises != action.record.raises.end() && change.resource == Resource::memory) {
      raises->second.while_down = !change.container->status.running_since;
    }
  }
}

}  // namespace snug::planning
