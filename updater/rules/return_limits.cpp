#include <algorithm>

#include "model/resize_cost.h"
#include "model/sizes.h"
#include "updater/records.h"
#include "updater/rules/rules.h"
#include "updater/view/obstacles.h"

namespace snug::planning {

/// A limit that is below its rule, as after an upgrade, goes back up where that is free. Nothing is disrupted for it.
Proposal return_limits(const View& view, const PodView& pod) {
  const auto is_due = [](const Aimed& each) { return each.limits_due != Amounts{}; };
  if (std::ranges::none_of(pod.aimed, is_due) || !updates_pods(view.vpa) || pod.pod.phase != Phase::running ||
      cannot_resize(view, pod)) {
    return {};
  }
  Ask ask{.only_what_must = true};
  PodRecord with_floors = pod.record;
  for (const Container& container : pod.pod.containers) {
    const Amounts& due = aimed_of(pod, container).limits_due;
    raise_floor(with_floors.floors, container.name, {.limits = due}, Reason::limit_returned, view.now + 1s);
    for_each_resource([&]<Unit U>(U) {
      if (due.of<U>() && cost_of(container, U::resource, *view.record) == Cost::free) {
        ask.aims[container.name].of<U>() = container.resources.requests.of<U>();
      }
    });
  }
  const Fit fit = fit_running(ask, terms_of(view, *view.record, pod, with_floors), surroundings_of(view, pod));
  Proposal proposal;
  for (const Cut& cut : fit.cuts) {
    if (cut.reason == Reason::quota || cut.reason == Reason::limit_range || cut.reason == Reason::node_size ||
        cut.reason == Reason::no_room) {
      proposal.hold(cut);
    }
  }
  Changes changes = changes_between(pod.pod, pod.spec, fit.sizes);
  std::erase_if(changes, [&](const Change& each) { return !returns_limit(pod, each) || exceeds(each.from, each.to); });
  set_aside_refused(view, pod, changes, proposal);
  return resize_freely(view, pod, std::move(changes), Reason::limit_returned, std::move(proposal));
}

}  // namespace snug::planning
