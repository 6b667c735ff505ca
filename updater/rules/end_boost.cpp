#include <algorithm>

#include "model/aim.h"
#include "model/resize_cost.h"
#include "model/sizes.h"
#include "updater/rules/rules.h"
#include "updater/view/obstacles.h"

namespace snug::planning {
namespace {

/// To what the pod would have had without a boost, but for a limit that the process has sized itself by.
Changes cpu_decreases(const View& view, const PodView& pod, const std::vector<std::string>& containers,
                      Remarks& remarks) {
  const Terms terms = terms_of(view, pod);
  const Surroundings surroundings = surroundings_of(view, pod);
  Aims aims;
  if (view.vpa.mode != UpdateMode::off) {
    aims = aims_of_new(terms, *surroundings.peers);
  } else if (!view.vpa.restoring) {
    for (const auto& [container, aim] : pod.record.last_aims) {
      aims[container].cpu = aim;
    }
  }
  Changes changes = changes_between(pod.pod, pod.spec, fit_new(aims, terms, surroundings).sizes);
  std::erase_if(changes, [&](const Change& change) {
    return change.resource != Resource::cpu || !change.is_decrease() ||
           std::ranges::count(containers, change.container->name) == 0;
  });
  for (Change& change : changes) {
    if (change.to.limits.cpu < change.from.limits.cpu &&
        needs_restart_to_lower_limit(*change.container, Resource::cpu, *view.record)) {
      remarks.hold(Reason::limit_read_at_start, change.container->name + " keeps its boosted CPU limit");
      change.to.limits = change.from.limits;
    }
  }
  return worth_making(std::move(changes), view.vpa);
}

Action forget_boosts(const PodView& pod, std::vector<std::string> containers) {
  Action action = action_on(pod, Action::Kind::note, Reason::boost_ended);
  for (const std::string& name : containers) {
    action.record.boosts.erase(name);
    action.record.last_aims.erase(name);
  }
  action.unboosted = std::move(containers);
  return action;
}

}  // namespace

/// The annotation goes only once the resize has applied. A boost that cannot be ended stays, and never causes an
/// eviction, since the replacement would be boosted too.
Proposal end_boost(const View& view, const PodView& pod) {
  if (!is_boosted(pod.pod)) {
    return {};
  }
  Proposal proposal;
  std::vector<std::string> over;
  for (const Container& container : pod.pod.containers) {
    if (boost_is_over(view, pod, container, proposal)) {
      over.push_back(container.name);
    }
  }
  if (over.empty()) {
    proposal.hold(Reason::boosted);
    return proposal;
  }
  Changes changes = cpu_decreases(view, pod, over, proposal);
  if (changes.empty()) {
    proposal.action = forget_boosts(pod, std::move(over));
    return proposal;
  }
  if (const auto obstacle = cannot_resize(view, pod)) {
    proposal.hold(*obstacle);
    return proposal;
  }
  set_aside_refused(view, pod, changes, proposal);
  const auto restarts = [&](const Change& each) {
    return cost_of(*each.container, each.resource, *view.record) == Cost::restart;
  };
  if (std::ranges::any_of(changes, restarts)) {
    return resize_with_restart(view, pod, changes, Reason::boost_ended, std::move(proposal));
  }
  return view.workload.paused ? proposal
                              : resize_freely(view, pod, std::move(changes), Reason::boost_ended, std::move(proposal));
}

}  // namespace snug::planning
