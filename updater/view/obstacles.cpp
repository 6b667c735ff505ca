#include "updater/view/obstacles.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "model/resize_cost.h"
#include "model/sizes.h"
#include "updater/refusals.h"
#include "updater/view/worth.h"

namespace snug::planning {
namespace {

/// How much more of the node each resource would take.
Totals growth_in(std::span<const Change> changes) {
  Totals growth;
  for (const Change& change : changes) {
    for_each_resource(
        [&]<Unit U>(U) { growth.of<U>() += or_zero<U>(change.to.requests) - or_zero<U>(change.from.requests); });
  }
  return growth;
}

PerResource<bool> beyond(const Totals& growth, const std::optional<Totals>& room) {
  return {room && growth.cpu > room->cpu, room && growth.memory > room->memory};
}

/// What the node would have free if this were its only pod.
std::optional<Totals> room_alone(const PodView& pod) {
  const Node* node = pod.member.node;
  if (node == nullptr) {
    return std::nullopt;
  }
  const Totals own = total_requests(pod.pod);
  return Totals{node->allocatable.cpu - own.cpu, node->allocatable.memory - own.memory};
}

bool grows(const Change& change) { return change.to.requests != change.from.requests && !change.is_decrease(); }

/// As on Kubernetes 1.33, whose API server refuses even to take back a raise that never applied.
bool limit_only_rises(const View& view, const Container& container) {
  return view.workload.settings.kubernetes_minor == 33 && !container.restarts_on_resize.memory;
}

/// One resize that is about to be asked for.
struct Attempt {
  const View& view;
  const PodView& pod;
  Totals growth;
  Purpose purpose;
};

/// Where the node's figures or its kubelet show which resource it lacks, the other may go. Otherwise both wait, longer
/// each time.
bool still_deferred(const Attempt& attempt, const Refusal& refusal, const Change& change, Remarks& remarks) {
  if (!grows(change) || !concerns(refusal, change)) {
    return false;
  }
  if (const PerResource<bool> lacking = beyond(attempt.growth, room_beside(attempt.pod));
      lacking.cpu || lacking.memory) {
    return of(lacking, change.resource);
  }
  const Duration wait = back_off(attempt.view.settings.deferred_timeout * 2, refusal.count);
  return resource_at_fault(refusal).value_or(change.resource) == change.resource &&
         remarks.waits(attempt.view.now, refusal.at + wait);
}

/// Only a smaller size is worth another try.
bool still_infeasible(const Refusal& refusal, const Change& change, PerResource<bool> too_large) {
  const Resources asked =
      overlaid(change.from, part_of(size_of(refusal.asked, change.container->name), change.resource));
  if (!concerns(refusal, change) || (exceeds(asked, change.to) && noticeable(asked, change.to))) {
    return false;
  }
  return too_large.cpu || too_large.memory ? of(too_large, change.resource)
                                           : resource_at_fault(refusal) == change.resource;
}

/// At any size. A container's swap follows its request, so there a limit may still move alone.
bool still_refused_by_node(const Refusal& refusal, const Change& change) {
  const Resources asked = part_of(size_of(refusal.asked, change.container->name), change.resource);
  return concerns(refusal, change) && resource_at_fault(refusal) == change.resource &&
         (change.to.requests != change.from.requests || asked.requests == Amounts{});
}

bool blocks(const Attempt& attempt, const Refusal& refusal, const Change& change, Remarks& remarks) {
  const View& view = attempt.view;
  switch (refusal.reason) {
    case Reason::resize_deferred:
      return still_deferred(attempt, refusal, change, remarks);
    case Reason::resize_infeasible:
      return still_infeasible(refusal, change, beyond(attempt.growth, room_alone(attempt.pod)));
    case Reason::node_refuses_resize:
      return still_refused_by_node(refusal, change);
    case Reason::resize_unsupported:
      return true;
    case Reason::resize_stuck:
      return concerns(refusal, change) &&
             !exceeds(floor_in(attempt.pod.record.floors, change.container->name, view.now), change.from);
    case Reason::limit_below_usage:
    case Reason::limit_decrease_unsupported:
      return false;  // See `cannot_lower_limit`.
    case Reason::pdb_forbidden:
      return attempt.purpose != Purpose::rescue &&
             cost_of(*change.container, change.resource, *view.record) == Cost::restart;
    default:
      return repeats(refusal, {&change, 1}) && refusal.inputs == inputs_of(view, attempt.pod);
  }
}

/// A request cannot be removed again, and in a Guaranteed pod it cannot fall without its limit.
bool cannot_be_undone(const View& view, const PodView& pod, const Change& change) {
  return (change.from.requests == Amounts{} && change.to.requests != Amounts{}) ||
         (change.to.limits.memory > change.from.limits.memory && limit_only_rises(view, *change.container) &&
          qos_of(pod.pod) == Qos::guaranteed);
}

std::optional<Obstacle> obstacle_to(const Attempt& attempt, const Change& change, Remarks& remarks) {
  const auto& [view, pod, growth, purpose] = attempt;
  for (const Refusal& refusal : pod.record.refusals) {
    if (view.now < expiry_of(refusal) && blocks(attempt, refusal, change, remarks)) {
      remarks.look_again_at(expiry_of(refusal));
      remarks.hold(refusal.reason, refusal.message);
      const Duration wait = refusal.reason == Reason::resize_deferred ? view.settings.deferred_timeout : 0s;
      return Obstacle{refusal.reason, change.container->name, change.resource, refusal.at + wait, change};
    }
  }
  const PerResource<bool> lacking = beyond(growth, room_beside(pod));
  const bool only_returns =
      purpose != Purpose::rescue && (view.vpa.restoring || returns_limit(pod, change)) && of(lacking, change.resource);
  if (only_returns || ((lacking.cpu || lacking.memory) && cannot_be_undone(view, pod, change))) {
    remarks.hold(Reason::resize_deferred,
                 only_returns ? "the node has no room" : "the node has no room, and the change cannot be undone");
    return Obstacle{Reason::resize_deferred, change.container->name, change.resource, {}, change};
  }
  return std::nullopt;
}

/// The API server never says which part of a resize it objects to, and a kubelet may not. Some refusals expire so soon
/// that the parts would never get their turn before.
bool calls_for_a_split(const Refusal& refusal, Time now) {
  switch (refusal.reason) {
    case Reason::resize_refused:
      return true;
    case Reason::resize_stuck:
      return !resource_at_fault(refusal);
    case Reason::side_effects:
    case Reason::qos_class:
      return now < expiry_of(refusal);
    case Reason::resize_infeasible:
      return now < expiry_of(refusal) && !resource_at_fault(refusal);
    default:
      return false;
  }
}

/// The parts of such a resize go one at a time, so that none holds up another.
void split_refused(const View& view, const PodView& pod, Changes& changes, Remarks& remarks) {
  const auto refusal = std::ranges::find_if(pod.record.refusals, [&](const Refusal& each) {
    return calls_for_a_split(each, view.now) && repeats(each, changes);
  });
  if (changes.size() < 2 || refusal == pod.record.refusals.end()) {
    return;
  }
  remarks.hold(refusal->reason, refusal->message);
  if (view.now < expiry_of(*refusal)) {
    remarks.look_again_at(expiry_of(*refusal));
  }
  // The one that is least likely to have to wait.
  changes = {std::ranges::min(changes, {}, [&](const Change& change) {
    const Cost cost = cost_of(*change.container, change.resource, *view.record);
    const bool not_worth_it = cost == Cost::restart && !reason_to_disrupt(view, pod, {&change, 1});
    return std::tuple(cost, not_worth_it, change.is_decrease());
  })};
}

}  // namespace

std::optional<Cut> cannot_lower_limit(const View& view, const PodView& pod, const Container& container) {
  const Node* node = pod.member.node;
  const auto keeps = [&](Reason reason) {
    return Cut{.reason = reason, .detail = container.name + " keeps its memory limit"};
  };
  // A 1.33 kubelet checks only the whole pod's usage, so it could kill the container.
  const bool too_old = view.workload.settings.kubernetes_minor == 33 || (node != nullptr && node->kubelet_minor == 33);
  if (too_old && !container.restarts_on_resize.memory) {
    return keeps(Reason::limit_decrease_unsupported);
  }
  for (const Refusal& refusal : pod.record.refusals) {
    const bool about_limit =
        refusal.reason == Reason::limit_below_usage || refusal.reason == Reason::limit_decrease_unsupported;
    if (about_limit && view.now < expiry_of(refusal) && size_of(refusal.asked, container.name).limits.memory) {
      return Cut{.reason = refusal.reason, .detail = refusal.message};
    }
  }
  if (needs_restart_to_lower_limit(container, Resource::memory, *view.record)) {
    return keeps(Reason::limit_read_at_start);
  }
  return std::nullopt;
}

Sizes keeping_raised_limits(const View& view, const PodView& pod, Sizes sizes) {
  for (const Container& container : pod.pod.containers) {
    Resources& size = sizes[container.name];
    if (limit_only_rises(view, container) && size.limits.memory < container.resources.limits.memory) {
      size.limits.memory = container.resources.limits.memory;
      size.requests.memory = qos_of(pod.pod) == Qos::guaranteed ? size.limits.memory : size.requests.memory;
    }
  }
  return sizes;
}

void keep_what_a_disruption_gains(const Pod& pod, Changes& changes, Remarks& remarks) {
  Changes gains;
  for (const Change& change : changes) {
    if (part_of(pod.pod_resources, change.resource).requests == Amounts{}) {
      gains.push_back(change);
    } else if (const auto growth = change.growth(); growth && exceeds({.limits = change.to.limits}, change.from)) {
      gains.push_back(*growth);
    } else {
      remarks.hold(Reason::pod_resources,
                   fmt::format("the node reserves the pod's own {} request, so a disruption would gain nothing",
                               name_of(change.resource)));
    }
  }
  changes = std::move(gains);
}

std::optional<Totals> room_beside(const PodView& pod) {
  const Node* node = pod.member.node;
  return node == nullptr ? std::nullopt : std::optional(room_on(*node).amounts);
}

bool returns_limit(const PodView& pod, const Change& change) {
  const Resources due = part_of({.limits = aimed_of(pod, *change.container).limits_due}, change.resource);
  return due != Resources{} && exceeds({.limits = change.to.limits}, change.from);
}

std::uint32_t inputs_of(const View& view, const PodView& pod) {
  return digest_of(view.workload.limit_ranges, surroundings_of(view, pod).quotas);
}

std::vector<Obstacle> set_aside_refused(const View& view, const PodView& pod, Changes& changes, Remarks& remarks,
                                        Purpose purpose) {
  const Attempt attempt{view, pod, growth_in(changes), purpose};
  std::vector<Obstacle> obstacles;
  std::erase_if(changes, [&](const Change& change) {
    const std::optional<Obstacle> obstacle = obstacle_to(attempt, change, remarks);
    if (obstacle) {
      obstacles.push_back(*obstacle);
    }
    return obstacle.has_value();
  });
  split_refused(view, pod, changes, remarks);
  return obstacles;
}

}  // namespace snug::planning
