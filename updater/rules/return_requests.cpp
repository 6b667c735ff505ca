#include <algorithm>

#include "model/following.h"
#include "model/resize_cost.h"
#include "model/sizes.h"
#include "updater/rules/rules.h"
#include "updater/view/obstacles.h"

namespace snug::planning {
namespace {

/// No other rule will change that request in place any more.
template <Unit U>
bool is_left_behind(const View& view, const PodView& pod, const Container& container) {
  return is_followed(pod.record, container.name, U::resource) &&
         (!resizes_pods(view.vpa) || !aimed_of(pod, container).aim.of<U>());
}

/// Just below the limit at most, which is not this rule's to change.
template <Unit U>
U last_aim(const View& view, const PodView& pod, const Container& container) {
  const U from_template = or_zero<U>(template_of(container, terms_of(view, pod)).proven.requests);
  const U recorded = resting_request<U>(pod.record, container.name).value_or(from_template);
  const U aim = aimed_of(pod, container).resting.of<U>().value_or(recorded);
  return std::min(aim, container.resources.limits.of<U>().value_or(U::max()) - Totals{1_m, 1_Mi}.of<U>());
}

/// The VPA's policies may no longer cover the container.
Changes raises_to(Aims aims, const View& view, const PodView& pod) {
  const Vpa any_container{.policies = {{.container = "*", .requests_only = true}}};
  const Terms terms{pod.pod,  any_container,    view.workload.settings,
                    view.now, pod.pod_template, view.workload.limit_ranges};
  const Fit fit = fit_running({.aims = std::move(aims), .only_what_must = true}, terms, surroundings_of(view, pod));
  Changes changes = worth_making(changes_between(pod.pod, pod.spec, fit.sizes), any_container);
  std::erase_if(changes, [](const Change& change) { return change.is_decrease(); });
  return changes;
}

}  // namespace

/// A request that followed use must not stay at its low once snug stops following it.
Proposal return_requests(const View& view, const PodView& pod) {
  std::vector<std::pair<std::string, Resource>> left_behind;
  Aims aims;
  for (const Container& container : pod.pod.containers) {
    for_each_resource([&]<Unit U>(U) {
      if (is_left_behind<U>(view, pod, container)) {
        left_behind.emplace_back(container.name, U::resource);
        if (cost_of(container, U::resource, *view.record) == Cost::free) {
          aims[container.name].of<U>() = last_aim<U>(view, pod, container);
        }
      }
    });
  }
  if (left_behind.empty() || cannot_resize(view, pod)) {
    return {};
  }
  Proposal proposal;
  if (Changes changes = raises_to(std::move(aims), view, pod); !changes.empty()) {
    set_aside_refused(view, pod, changes, proposal);
    return resize_freely(view, pod, std::move(changes), Reason::request_returned, std::move(proposal));
  }
  PodRecord& record = proposal.action.emplace(action_on(pod, Action::Kind::note, Reason::state_recorded)).record;
  for (const auto& [name, resource] : left_behind) {
    forget_following(record, name, resource);
  }
  return proposal;
}

}  // namespace snug::planning
