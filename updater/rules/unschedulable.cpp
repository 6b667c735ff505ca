#include <algorithm>
#include <ranges>

#include "model/sizes.h"
#include "updater/rules/rules.h"

namespace snug::planning {
namespace {

constexpr Duration time_to_schedule = 30s;

bool declared_node_holds(const Pod& pod, const Surroundings& surroundings) {
  return has_room_for(pod, {.declared_nodes = surroundings.declared_nodes});
}

/// Sizes that the workload's pods have run with, the latest first.
std::vector<Sizes> sizes_that_ran(const Pass& pass, const Candidate& candidate) {
  std::vector<Sizes> ran;
  for (const Candidate& other : pass.candidates) {
    if (other.pod->ready && other.pod->owner == candidate.pod->owner && !is_boosted(*other.pod)) {
      if (Sizes sizes = sizes_in_force(*other.pod); std::ranges::find(ran, sizes) == ran.end()) {
        ran.push_back(std::move(sizes));
      }
    }
  }
  for (const PastChange& change : std::views::reverse(pass.record.changes)) {
    ran.push_back(change.from);
  }
  ran.push_back(candidate.record.original);
  return ran;
}

/// It uses nothing yet, but will use what the other pods do.
PodMemory expected_memory(const Pass& pass, const Candidate& candidate) {
  PodMemory memory;
  for (const Container& container : candidate.pod->containers) {
    if (const auto obstacle = cannot_lower_limit(pass, candidate, container);
        obstacle && obstacle->reason == Reason::limit_decrease_unsupported) {
      continue;
    }
    RecentMemory& expected = memory[container.name];
    for (const Member& member : pass.workload.members) {
      if (const RecentMemory* usage = find_in(memory_of(member), container.name)) {
        expected.peak = std::max(expected.peak, usage->peak);
      }
    }
  }
  return memory;
}

/// Only what snug enlarged goes back, and no further than it came.
Aims targets_back_to(const Candidate& candidate, const Sizes& ran) {
  Aims targets;
  for (const auto& entry : ran) {
    for_each_resource([&]<Unit U>(U zero) {
      const auto had = entry.second.requests.of<U>();
      const U back =
          std::max(had.value_or(zero), size_of(candidate.record.original, entry.first).requests.of<U>().value_or(zero));
      if (had && back < size_of(candidate.spec, entry.first).requests.of<U>()) {
        targets[entry.first].of<U>() = back;
      }
    });
  }
  return targets;
}

}  // namespace

void resize_back_if_unschedulable(Pass& pass, Candidate& candidate) {
  const Pod& pod = *candidate.pod;
  const auto& previous = candidate.record.resize;
  if (!pod.unschedulable_since || !pod.node.empty() || pass.vpa.mode == UpdateMode::off || !pass.vpa.problems.empty() ||
      candidate.record.original.empty() ||
      total_requests(with_sizes(pod, candidate.record.original)) == total_requests(pod) ||
      declared_node_holds(pod, surroundings_of(pass, candidate))) {
    return;
  }
  const bool may_resize = !cannot_resize(pass.settings, *candidate.member) && !is_paused(pass.workload, pass.now) &&
                          !(previous && waits_until(pass, previous->changed + time_to_schedule));
  const PodMemory memory = expected_memory(pass, candidate);
  for (const Sizes& ran : sizes_that_ran(pass, candidate)) {
    const Aims targets = targets_back_to(candidate, ran);
    if (targets.empty()) {
      continue;
    }
    hold(candidate, held(Reason::unschedulable));
    // Evicting another pod would only add one more like this.
    back_off_evictions(pass);
    Changes changes = worth_making(
        changes_between(pod, candidate.spec, fit_in_place(pass, candidate, targets, memory).sizes), pass.vpa);
    std::erase_if(changes, [](const Change& change) { return !change.is_decrease(); });
    set_aside_refused(pass, candidate, changes);
    if (Sizes to = with_changes(candidate.spec, changes); may_resize && !changes.empty() && keeps_qos(candidate, to)) {
      Action& action = resize(pass, candidate, std::move(to), Reason::unschedulable, "no node has room for it");
      action.urgent = true;
      action.restarts = action.record.resize->restarts = false;
      return;
    }
  }
}

}  // namespace snug::planning
