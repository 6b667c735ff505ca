#include <fmt/format.h>

#include <algorithm>

#include "model/sizes.h"
#include "updater/refusals.h"
#include "updater/rules/rules.h"

/// Why a change cannot be made in place, known beforehand or from an earlier refusal.
namespace snug::planning {
namespace {

bool lacks_resize_status(const Container& container) {
  return container.kind == ContainerKind::regular && container.status.running_since && !container.status.in_force;
}

/// How much more of the node each resource would take.
Totals growth_in(std::span<const Change> changes) {
  Totals growth;
  for (const Change& change : changes) {
    for_each_resource([&]<Unit U>(U zero) {
      growth.of<U>() += change.to.requests.of<U>().value_or(zero) - change.from.requests.of<U>().value_or(zero);
    });
  }
  return growth;
}

PerResource<bool> beyond(const Totals& growth, const std::optional<Totals>& room) {
  return {room && growth.cpu > room->cpu, room && growth.memory > room->memory};
}

/// What the node would have free if this were its only pod.
std::optional<Totals> room_alone(const Candidate& candidate) {
  const Node* node = candidate.member->node;
  if (node == nullptr) {
    return std::nullopt;
  }
  const Totals own = total_requests(*candidate.pod);
  return Totals{node->allocatable.cpu - own.cpu, node->allocatable.memory - own.memory};
}

bool grows(const Change& change) { return change.to.requests != change.from.requests && !change.is_decrease(); }

/// Where the node's figures show which resource it lacks, the other may go. Otherwise both wait, longer each time.
bool still_deferred(Pass& pass, const Refusal& refusal, const Change& change, PerResource<bool> lacking) {
  if (!grows(change) || !concerns(refusal, change)) {
    return false;
  }
  if (lacking.cpu || lacking.memory) {
    return of(lacking, change.resource);
  }
  return waits_until(pass, refusal.at + back_off(pass.settings.deferred_timeout * 2, refusal.count));
}

/// Only a smaller size is worth another try.
bool still_infeasible(const Refusal& refusal, const Change& change, PerResource<bool> too_large) {
  const Resources asked =
      overlaid(change.from, part_of(size_of(refusal.asked, change.container->name), change.resource));
  if (!concerns(refusal, change) || (exceeds(asked, change.to) && noticeable(asked, change.to))) {
    return false;
  }
  return of(too_large, change.resource) || (!too_large.cpu && !too_large.memory);
}

bool blocks(Pass& pass, Candidate& candidate, const Refusal& refusal, const Change& change, const Totals& growth) {
  switch (refusal.reason) {
    case Reason::resize_deferred:
      return still_deferred(pass, refusal, change, beyond(growth, room_beside(candidate)));
    case Reason::resize_infeasible:
      return still_infeasible(refusal, change, beyond(growth, room_alone(candidate)));
    case Reason::resize_unsupported:
      return true;
    case Reason::resize_stuck:
      return concerns(refusal, change) &&
             !exceeds(floor_of(candidate.record.floors, change.container->name, pass.now), change.from);
    case Reason::limit_below_usage:
    case Reason::limit_decrease_unsupported:
      return false;  // See `cannot_lower_limit`.
    case Reason::pdb_forbidden:
      return candidate.assessed && cost_of(*change.container, change.resource, pass.record) == Cost::restart;
    default:
      return refusal.inputs == digest_of(surroundings_of(pass, candidate)) && repeats(refusal, {&change, 1});
  }
}

/// A request cannot be removed again, and in a Guaranteed pod it cannot fall without its limit.
bool cannot_be_undone(const Pass& pass, const Candidate& candidate, const Change& change) {
  return (change.from.requests == Amounts{} && change.to.requests != Amounts{}) ||
         (change.to.limits.memory > change.from.limits.memory && limit_only_rises(pass.settings, *change.container) &&
          qos_of(*candidate.pod) == Qos::guaranteed);
}

void set_aside(Candidate& candidate, const Change& change, Reason reason, const std::string& detail, Time evict_from) {
  hold(candidate, held(reason, detail));
  candidate.obstacles.push_back({reason, detail, change.container->name, change.resource, evict_from, change});
}

/// The API server does not say which part of a resize it objects to, so after a refusal they go one at a time.
void split_refused(const Pass& pass, Candidate& candidate, Changes& changes) {
  const auto refusal = std::ranges::find_if(candidate.record.refusals, [&](const Refusal& each) {
    const bool by_server = each.reason == Reason::resize_refused || each.reason == Reason::side_effects ||
                           each.reason == Reason::qos_class;
    return by_server && pass.now < expiry_of(each) && repeats(each, changes);
  });
  if (changes.size() < 2 || refusal == candidate.record.refusals.end()) {
    return;
  }
  hold(candidate, held(refusal->reason, refusal->message));
  // The one that is least likely to have to wait.
  changes = {std::ranges::min(changes, {}, [&](const Change& change) {
    return std::pair(cost_of(*change.container, change.resource, pass.record), change.is_decrease());
  })};
}

}  // namespace

std::optional<Hold> cannot_resize(const UpdaterSettings& settings, const Member& member) {
  const Pod& pod = *member.pod;
  if (!settings.in_place) {
    return held(Reason::in_place_disabled);
  }
  if (settings.kubernetes_minor < 33) {
    return held(Reason::resize_unsupported,
                fmt::format("Kubernetes 1.{} has no resize API", settings.kubernetes_minor));
  }
  if (pod.windows || (member.node != nullptr && member.node->windows)) {
    return held(Reason::resize_unsupported, "Windows pods cannot be resized");
  }
  if (std::ranges::any_of(pod.containers, lacks_resize_status)) {
    return held(Reason::resize_unsupported, "the node's kubelet cannot resize pods");
  }
  if (pod.pod_resources != Resources{} && settings.kubernetes_minor < 36) {
    return held(Reason::resize_unsupported, "a pod with spec.resources cannot be resized before Kubernetes 1.36");
  }
  if (qos_of(pod) == Qos::best_effort) {
    return held(Reason::qos_class, "a BestEffort pod cannot be given requests");
  }
  return std::nullopt;
}

bool limit_only_rises(const UpdaterSettings& settings, const Container& container) {
  return settings.kubernetes_minor == 33 && !container.restarts_on_resize.memory;
}

std::optional<Hold> cannot_lower_limit(const Pass& pass, const Candidate& candidate, const Container& container) {
  const Node* node = candidate.member->node;
  // A 1.33 kubelet checks only the whole pod's usage, so it could kill the container.
  const bool too_old = pass.settings.kubernetes_minor == 33 || (node != nullptr && node->kubelet_minor == 33);
  if (too_old && !container.restarts_on_resize.memory) {
    return held(Reason::limit_decrease_unsupported, container.name + " keeps its memory limit");
  }
  for (const Refusal& refusal : candidate.record.refusals) {
    const bool about_limit =
        refusal.reason == Reason::limit_below_usage || refusal.reason == Reason::limit_decrease_unsupported;
    if (about_limit && pass.now < expiry_of(refusal) && size_of(refusal.asked, container.name).limits.memory) {
      return held(refusal.reason, refusal.message);
    }
  }
  if ((container.runtime.jvm || container.runtime.reads_memory_limit) &&
      cost_of(container, Resource::memory, pass.record) == Cost::free) {
    return held(Reason::limit_read_at_start, container.name + " keeps its memory limit");
  }
  return std::nullopt;
}

std::optional<Totals> room_beside(const Candidate& candidate) {
  const Node* node = candidate.member->node;
  if (node == nullptr) {
    return std::nullopt;
  }
  return Totals{std::max(node->allocatable.cpu - node->requested.cpu, 0_m),
                std::max(node->allocatable.memory - node->requested.memory, 0_B)};
}

void set_aside_refused(Pass& pass, Candidate& candidate, Changes& changes) {
  const Totals growth = growth_in(changes);
  std::erase_if(changes, [&](const Change& change) {
    for (const Refusal& refusal : candidate.record.refusals) {
      if (pass.now < expiry_of(refusal) && blocks(pass, candidate, refusal, change, growth)) {
        const bool deferred = refusal.reason == Reason::resize_deferred;
        look_again(pass, expiry_of(refusal));
        set_aside(candidate, change, refusal.reason, refusal.message,
                  refusal.at + (deferred ? pass.settings.deferred_timeout : 0s));
        return true;
      }
    }
    const PerResource<bool> lacking = beyond(growth, room_beside(candidate));
    const bool no_room = (lacking.cpu || lacking.memory) && cannot_be_undone(pass, candidate, change);
    if (no_room) {
      set_aside(candidate, change, Reason::resize_deferred, "the node has no room, and the change cannot be undone",
                {});
    }
    return no_room;
  });
  split_refused(pass, candidate, changes);
}

}  // namespace snug::planning
