#include <algorithm>

#include "model/aim.h"
#include "model/resize_cost.h"
#include "model/sizes.h"
#include "updater/rules/rules.h"
#include "updater/view/obstacles.h"

namespace snug::planning {
namespace {

/// The template's, or what kills and harm have called for since. Youth does not count, as the template is no guess.
Amounts least_requests(const Container& container, const Terms& terms) {
  Resources least = template_of(container, terms).size;
  for (const Least& each : leasts_of(container, terms)) {
    least = each.reason == Reason::low_confidence ? least : highest(least, each.size);
  }
  return least.requests;
}

}  // namespace

/// A rollout must not stick for room or quota that the template would have left it. So requests go back to the
/// template's where that is free, and do not grow again until the missing pod is there.
Proposal give_back_room(const View& view, const PodView& pod) {
  const bool gave_back = pod.record.resize && pod.record.resize->reason == Reason::room_given_back;
  if (!view.lacks_a_pod || !(pod.in_the_way.cpu || pod.in_the_way.memory || gave_back) || cannot_resize(view, pod) ||
      view.workload.paused) {
    return {};
  }
  const Terms terms = terms_of(view, pod);
  Ask ask{.memory = memory_of(pod.member), .cpu_peaks = view.workload.cpu_peaks, .only_what_must = true};
  for (const Container& container : pod.pod.containers) {
    for_each_resource([&]<Unit U>(U) {
      const auto original = least_requests(container, terms).of<U>();
      if (pod.in_the_way.of<U>() && original && original < container.resources.requests.of<U>() &&
          cost_of(container, U::resource, *view.record) == Cost::free) {
        ask.aims[container.name].of<U>() = original;
      }
    });
  }
  Changes changes = changes_between(pod.pod, pod.spec, fit_running(ask, terms, surroundings_of(view, pod)).sizes);
  std::erase_if(changes, [&](const Change& change) {
    return !change.is_decrease() || (change.lowers_memory_limit() && cannot_lower_limit(view, pod, *change.container));
  });
  Proposal proposal;
  set_aside_refused(view, pod, changes, proposal);
  proposal = resize_freely(view, pod, std::move(changes), Reason::room_given_back, std::move(proposal));
  proposal.is_final = proposal.action || gave_back;
  if (proposal.is_final) {
    proposal.hold(Reason::room_given_back);
  }
  return proposal;
}

}  // namespace snug::planning
