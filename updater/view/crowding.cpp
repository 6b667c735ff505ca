#include <algorithm>
#include <map>

#include "model/fit/quota.h"
#include "updater/view/next_pod.h"
#include "updater/view/steps.h"

/// Which pods have grown into room or quota that the workload's next pod needs, even at its template's size.
namespace snug::planning {
namespace {

constexpr Duration time_to_be_scheduled = 30s;

Totals growth_of(const View& view, const PodView& pod) {
  Totals growth;
  for (const Container& container : pod.pod.containers) {
    const Amounts original = template_of(container, terms_of(view, pod)).size.requests;
    for_each_resource([&]<Unit U>(U zero) {
      growth.of<U>() += std::max(or_zero<U>(container.resources.requests) - or_zero<U>(original), zero);
    });
  }
  return growth;
}

/// The pods on one node that would hold it without their growth.
void mark_beside(View& view, const Pod& pending) {
  const Totals need = total_requests(pending);
  std::map<const Node*, Totals> rooms;
  for (const PodView& pod : view.pods) {
    const Node* node = pod.member.node;
    if (node == nullptr || !takes(*node, pending.placement) || covers(room_on(*node).amounts, need)) {
      continue;
    }
    const Totals now = room_on(*node).amounts;
    Totals& room = rooms.try_emplace(node, now).first->second;
    const Totals growth = growth_of(view, pod);
    room = {room.cpu + growth.cpu, room.memory + growth.memory};
    if (covers(room, need)) {
      for (PodView& each : view.pods) {
        if (each.member.node == node) {
          each.in_the_way = {now.cpu < need.cpu, now.memory < need.memory};
        }
      }
      return;
    }
  }
}

/// A limit falls with its request only in a Guaranteed pod.
void mark_under_quota(View& view) {
  const Pod next = with_sizes(view.pods.front().pod, NextPod(view).from_template());
  const Totals requests = total_requests(next);
  const Totals limits = total_limits(next);
  PerResource<bool> lacks;
  for (const Quota& quota : surroundings_of(view, view.pods.front()).quotas) {
    for_each_resource([&]<Unit U>(U) {
      const auto passes = [](const Amounts& hard, const Amounts& used, U more) {
        return or_zero<U>(used) + more > hard.of<U>().value_or(U::max());
      };
      lacks.of<U>() |=
          in_scope(next, quota) &&
          (passes(quota.hard.requests, quota.used.requests, requests.of<U>()) ||
           (qos_of(next) == Qos::guaranteed && passes(quota.hard.limits, quota.used.limits, limits.of<U>())));
    });
  }
  for (PodView& pod : view.pods) {
    pod.in_the_way = lacks;
  }
}

}  // namespace

void find_crowding(View& view) {
  const auto is_leaving = [](const Member& each) { return each.pod->deleting && each.pod->phase == Phase::running; };
  if (view.vpa.mode == UpdateMode::off || view.pods.empty()) {
    return;
  }
  const auto pending = std::ranges::find_if(view.pods, [&](const PodView& each) {
    return each.pod.unschedulable_since && each.pod.node.empty() && growth_of(view, each) == Totals{} &&
           !view.remarks.waits(view.now, *each.pod.unschedulable_since + time_to_be_scheduled);
  });
  const bool failing = failing_create(view) != nullptr;
  view.lacks_a_pod = pending != view.pods.end() || failing;
  if (!view.lacks_a_pod || std::ranges::any_of(view.workload.members, is_leaving)) {
    return;
  }
  if (pending != view.pods.end()) {
    mark_beside(view, pending->pod);
  } else {
    mark_under_quota(view);
  }
}

}  // namespace snug::planning
