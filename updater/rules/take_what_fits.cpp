#include <algorithm>

#include "model/resize_cost.h"
#include "model/sizes.h"
#include "updater/refusals.h"
#include "updater/rules/rules.h"
#include "updater/view/obstacles.h"

namespace snug::planning {
namespace {

/// The requests that were deferred, as far as the node's room goes.
Aims aims_within(Totals room, std::span<const Obstacle> obstacles, Time now) {
  Aims aims;
  for (const Obstacle& obstacle : obstacles) {
    if (obstacle.reason != Reason::resize_deferred || !obstacle.wanted || now < obstacle.evict_from) {
      continue;
    }
    for_each_resource([&]<Unit U>(U zero) {
      const U has = or_zero<U>(obstacle.wanted->from.requests);
      const U growth = std::min(or_zero<U>(obstacle.wanted->to.requests) - has, room.of<U>());
      if (growth > zero) {
        aims[obstacle.container].of<U>() = has + growth;
        room.of<U>() -= growth;
      }
    });
  }
  return aims;
}

bool was_turned_down(const PodView& pod, const Change& change, Time now) {
  return std::ranges::any_of(pod.record.refusals, [&](const Refusal& refusal) {
    const Resources asked = part_of(size_of(refusal.asked, change.container->name), change.resource);
    return now < expiry_of(refusal) && asked.requests != Amounts{} && !exceeds({.requests = asked.requests}, change.to);
  });
}

}  // namespace

/// Where a pod's growth found no room and it is not recreated, a part is better than none.
Proposal take_what_fits(const View& view, const PodView& pod) {
  const std::optional<Totals> room = room_beside(pod);
  const Ask ask{.aims = room ? aims_within(*room, pod.wanted.obstacles, view.now) : Aims{}, .only_what_must = true};
  if (ask.aims.empty()) {
    return {};
  }
  Changes changes =
      changes_between(pod.pod, pod.spec, fit_running(ask, terms_of(view, pod), surroundings_of(view, pod)).sizes);
  std::erase_if(changes, [&](const Change& change) {
    return change.is_decrease() || !noticeable({.requests = change.from.requests}, {.requests = change.to.requests}) ||
           was_turned_down(pod, change, view.now) ||
           cost_of(*change.container, change.resource, *view.record) != Cost::free;
  });
  Proposal proposal = resize_freely(view, pod, std::move(changes), Reason::resize_deferred);
  proposal.claim.node_room = true;
  return proposal;
}

}  // namespace snug::planning
