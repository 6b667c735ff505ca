#include <fmt/format.h>

#include <algorithm>

#include "model/kill.h"
#include "model/new_pod.h"
#include "model/quantity.h"
#include "model/resize_cost.h"
#include "model/sizes.h"
#include "model/sizing_policy.h"
#include "updater/view/steps.h"
#include "updater/view/worth.h"

/// The holds on a whole workload, which last even while it is at rest.
namespace snug::planning {
namespace {

/// How the container ended after a resize, for as long as a pod shows that.
std::string end_after_resize(const View& view, const std::string& name) {
  for (const PodView& pod : view.pods) {
    const Container* container = find_container(pod.pod, name);
    const Termination* run = container != nullptr ? last_run(*container) : nullptr;
    if (const auto& resize = pod.record.resize; run != nullptr && resize && run->finished >= resize->sent) {
      return "; it " + how_it_ended(*run);
    }
  }
  return "";
}

void report_restarts(const View& view, Remarks& remarks) {
  for (const auto& [container, verdicts] : view.record->verdicts) {
    for (const Resource resource : {Resource::cpu, Resource::memory}) {
      if (of(verdicts, resource) == Verdict::restarts) {
        remarks.hold(Reason::restarts_on_resize, fmt::format("{} restarted when its {} changed{}", container,
                                                             name_of(resource), end_after_resize(view, container)));
      }
    }
  }
}

/// Whether the process sized itself by a lower CPU limit than snug has given it since.
bool misses_a_raise(const Pod& pod, const Container& container, const WorkloadRecord& record) {
  const auto& since = container.status.running_since;
  return since && needs_restart_to_lower_limit(container, Resource::cpu, record) &&
         std::ranges::any_of(record.changes, [&](const PastChange& change) {
           const auto& had = size_of(change.from, container.name).limits.cpu;
           return !change.eviction && change.pod == pod.key.name && *since <= change.at && had &&
                  had < container.resources.limits.cpu;
         });
}

void report_missed_raises(const View& view, Remarks& remarks) {
  for (const PodView& pod : view.pods) {
    for (const Container& container : pod.pod.containers) {
      if (misses_a_raise(pod.pod, container, *view.record)) {
        remarks.hold(Reason::raise_needs_restart, fmt::format("{} in {}", container.name, pod.pod.key.name));
        return;
      }
    }
  }
}

/// Nobody chose `Proportional`, so its owner may not know that the limit is not the template's.
std::optional<Cut> limit_below_template(const View& view, const PodView& pod) {
  const VpaSettings& settings = view.workload.settings;
  std::optional<Cut> cut;
  for (const Container& container : pod.pod.containers) {
    for_each_resource([&]<Unit U>(U) {
      if (cut || settings.limit_rules.of<U>() != LimitRule::proportional || settings.limits.of<U>() ||
          !aimed_of(pod, container).limits.of<U>()) {
        return;
      }
      const auto from_template = template_of(container, terms_of(view, pod)).proven.limits.of<U>();
      if (container.resources.limits.of<U>() < from_template) {
        cut = {container.name, U::resource, Reason::limit_below_template,
               "the template has " + to_text(*from_template)};
      }
    });
  }
  return cut;
}

std::optional<Cut> cut_in_replacement(const View& view, const PodView& pod, Reason reason) {
  const std::vector<Cut> cuts = fit_new_pod(terms_of(view, pod), surroundings_of(view, pod)).cuts;
  const auto found = std::ranges::find(cuts, reason, &Cut::reason);
  return found == cuts.end() ? std::nullopt : std::optional(*found);
}

/// Where no resize is ever fitted, the pod's replacement shows what its class wastes.
std::optional<Cut> guaranteed_waste(const View& view, const PodView& pod) {
  return qos_of(pod.pod) == Qos::guaranteed ? cut_in_replacement(view, pod, Reason::guaranteed_waste) : std::nullopt;
}

void report_sizing_policy(const View& view, Remarks& remarks) {
  if (const auto& policy = view.vpa.sizing_policy; policy && !policy->problems.empty()) {
    remarks.hold(Reason::sizing_policy_invalid, policy->name + ": " + policy->problems.front());
  }
  if (view.workload.settings.limit_rules.cpu == LimitRule::remove && !view.pods.empty()) {
    if (const auto kept = cut_in_replacement(view, view.pods.front(), Reason::limit_not_removed)) {
      remarks.hold(*kept);
    }
  }
}

void report_distance(const View& view, Remarks& remarks) {
  const auto pod = std::ranges::find_if(
      view.pods, [&](const PodView& each) { return !each.wanted.may_need_disruption && !is_near_aim(view, each); });
  if (pod == view.pods.end()) {
    return;
  }
  if (const auto waste = guaranteed_waste(view, *pod)) {
    remarks.hold(*waste);
  } else if (updates_pods(view.vpa) && !reason_to_disrupt(view, *pod)) {
    remarks.hold(Reason::within_bounds);
  }
}

}  // namespace

Remarks standing_holds(const View& view) {
  Remarks remarks;
  if (!view.vpa.record_problem.empty()) {
    remarks.hold(Reason::state_unreadable, view.vpa.record_problem);
  }
  if (view.vpa.restoring && may_plan(view)) {
    remarks.hold(Reason::restoring);
  }
  if (view.vpa.mode == UpdateMode::off || !view.vpa.problems.empty()) {
    return remarks;
  }
  report_sizing_policy(view, remarks);
  for (const PodView& pod : view.pods) {
    if (const auto cut = limit_below_template(view, pod)) {
      remarks.hold(*cut);
      break;
    }
  }
  for (const auto& [container, trouble] : view.record->troubles) {
    remarks.hold(Reason::trouble_below_template, trouble.sign.empty() ? container : container + " " + trouble.sign);
  }
  if (!resizes_pods(view.vpa)) {
    report_distance(view, remarks);
  }
  if (updates_pods(view.vpa)) {
    report_restarts(view, remarks);
    report_missed_raises(view, remarks);
    if (view.workload.paused) {
      remarks.hold(Reason::paused);
    }
  }
  return remarks;
}

}  // namespace snug::planning
