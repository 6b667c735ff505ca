#include <algorithm>

#include "model/resize_cost.h"
#include "model/sizes.h"
#include "updater/records.h"
#include "updater/rules/rules.h"
#include "updater/view/obstacles.h"

namespace snug::planning {
namespace {

/// No other rule will change its CPU request in place any more.
bool is_left_behind(const View& view, const PodView& pod, const Container& container) {
  return is_followed(pod.record, container) && (!resizes_pods(view.vpa) || !aimed_of(pod, container).aim.cpu);
}

/// Just below the limit at most, which is not this rule's to change.
Millicores last_aim(const View& view, const PodView& pod, const Container& container) {
  const Millicores* recorded = find_in(pod.record.last_aims, container.name);
  const Millicores from_template = or_zero<Millicores>(template_of(container, terms_of(view, pod)).proven.requests);
  const Millicores aim = aimed_of(pod, container).aim.cpu.value_or(recorded != nullptr ? *recorded : from_template);
  return std::min(aim, container.resources.limits.cpu.value_or(Millicores::max()) - 1_m);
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

/// A CPU request that followed the load must not stay at its low once snug stops following it.
Proposal return_requests(const View& view, const PodView& pod) {
  std::vector<std::string> left_behind;
  Aims aims;
  for (const Container& container : pod.pod.containers) {
    if (is_left_behind(view, pod, container)) {
      left_behind.push_back(container.name);
      if (cost_of(container, Resource::cpu, *view.record) == Cost::free) {
        aims[container.name].cpu = last_aim(view, pod, container);
      }
    }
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
  for (const std::string& name : left_behind) {
    std::erase(record.followed, name);
    record.last_aims.erase(name);
  }
  return proposal;
}

}  // namespace snug::planning
