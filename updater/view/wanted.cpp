#include <algorithm>

#include "model/aim.h"
#include "model/left_alone.h"
#include "model/resize_cost.h"
#include "model/sizes.h"
#include "updater/refusals.h"
#include "updater/view/kills.h"
#include "updater/view/obstacles.h"
#include "updater/view/steps.h"
#include "updater/view/worth.h"

/// What would bring a pod to its size in place, and what stands in the way.
namespace snug::planning {
namespace {

/// Without its usage, `fit` lowers no limit of a container. True if that concerns any limit that `sizes` lowers.
bool set_aside_fixed_limits(const View& view, const PodView& pod, const Sizes& sizes, Ask& ask, Wanted& wanted,
                            Remarks& remarks) {
  bool any = false;
  for (const Change& change : changes_between(pod.pod, pod.spec, sizes)) {
    const auto why = change.lowers_memory_limit() ? cannot_lower_limit(view, pod, *change.container) : std::nullopt;
    if (!why) {
      continue;
    }
    any = true;
    ask.memory.erase(change.container->name);
    if (noticeable(change.from, change.to)) {
      remarks.hold(*why);
      wanted.obstacles.push_back({why->reason, change.container->name, Resource::memory});
    }
  }
  return any;
}

/// Whether only the running pod has this cut. A boosted replacement would read a limit that is too high again.
bool new_pod_escapes(const Cut& cut, const Vpa& vpa) {
  return cut.reason == Reason::qos_class || cut.reason == Reason::resize_unsupported ||
         (cut.reason == Reason::limit_read_at_start && !boost_for(vpa, cut.container));
}

Sizes sizes_in_place(const View& view, const PodView& pod, Wanted& wanted, Remarks& remarks) {
  const Terms terms = terms_of(view, pod);
  const Surroundings surroundings = surroundings_of(view, pod);
  Ask ask{.aims = aims_of(terms), .memory = memory_of(pod.member), .cpu_peaks = view.workload.cpu_peaks};
  Fit fit = fit_running(ask, terms, surroundings);
  remarks.hold(fit.cuts);
  for (const Cut& cut : fit.cuts) {
    if (new_pod_escapes(cut, view.vpa) || cut.reason == Reason::no_room) {
      wanted.obstacles.push_back({cut.reason, cut.container, cut.resource});
    }
  }
  if (set_aside_fixed_limits(view, pod, fit.sizes, ask, wanted, remarks)) {
    fit = fit_running(ask, terms, surroundings);
  }
  follow_load(view, pod, fit.sizes);
  return std::move(fit.sizes);
}

bool goes_below_floor(const View& view, const PodView& pod, const Change& change) {
  const Resources& floor = floor_in(pod.record.floors, change.container->name, view.now);
  const Resources most{.requests = policy_for(view.vpa, change.container->name).max_allowed};
  return exceeds(change.from, change.to) && exceeds(floor, change.to) && !exceeds(change.from, most);
}

void file_by_cost(const View& view, const PodView& pod, const Change& change, Wanted& wanted, Remarks& remarks) {
  if (goes_below_floor(view, pod, change)) {
    remarks.hold(Reason::floor);
  } else if (cost_of(*change.container, change.resource, *view.record) == Cost::free) {
    wanted.free.push_back(change);
  } else if (admission_sees(*change.container, pod.pod_template)) {
    wanted.restarting.push_back(change);
  } else {
    remarks.hold(Reason::sidecar, change.container->name + " would restart");
  }
}

Wanted wanted_in_place(const View& view, const PodView& pod, Remarks& remarks) {
  Wanted wanted{.may_need_disruption = true};
  if (pod.pod.phase == Phase::pending) {
    return wanted;
  }
  if (const auto why = cannot_resize(view, pod)) {
    remarks.hold(*why);
    wanted.obstacles.push_back({why->reason});
    return wanted;
  }
  const Sizes sizes = sizes_in_place(view, pod, wanted, remarks);
  Changes changes = worth_making(changes_between(pod.pod, pod.spec, sizes), view.vpa);
  if (!changes.empty() && !meets_eviction_requirements(view.vpa, pod.pod, with_changes(pod.spec, changes))) {
    remarks.hold(Reason::eviction_requirements);
    return wanted;
  }
  std::ranges::move(set_aside_refused(view, pod, changes, remarks), std::back_inserter(wanted.obstacles));
  for (const Change& change : changes) {
    file_by_cost(view, pod, change, wanted, remarks);
  }
  keep_what_a_disruption_gains(pod.pod, wanted.restarting, remarks);
  return wanted;
}

/// A refused resize that cannot be withdrawn blocks every other, so only a new pod can have the target.
Wanted wanted_while_busy(const View& view, const PodView& pod, Remarks& remarks) {
  const auto& resize = pod.record.resize;
  const bool deferred = pod.progress == Progress::deferred;
  if (!resize || resize->phase != Resize::Phase::withdrawn || !updates_pods(view.vpa) ||
      (!deferred && pod.progress != Progress::infeasible) || sizes_in_force(pod.pod) == pod.spec) {
    remarks.hold(deferred ? Reason::resize_deferred : Reason::resize_under_way,
                 deferred ? kubelet_message(pod.pod) : "");
    return {};
  }
  const Obstacle obstacle{.reason = deferred ? Reason::resize_deferred : infeasible_for(kubelet_message(pod.pod)),
                          .evict_from = resize->sent + (deferred ? view.settings.deferred_timeout : 0s)};
  remarks.hold(obstacle.reason);
  return {.obstacles = {obstacle}, .may_need_disruption = true, .stranded_at = sizes_in_force(pod.pod)};
}

}  // namespace

Wanted wanted_by(const View& view, const PodView& pod, Remarks& remarks) {
  if (!may_plan(view) || !pod.pod.record_problem.empty() || pod.pod.node.empty() || pod.disrupted != Disrupted::no) {
    return {};
  }
  if (pod.busy) {
    return updates_pods(view.vpa) || pod.record.resize ? wanted_while_busy(view, pod, remarks) : Wanted{};
  }
  if (!updates_pods(view.vpa)) {
    return {};
  }
  if (resizes_pods(view.vpa) && !is_near_aim(view, pod)) {
    return wanted_in_place(view, pod, remarks);
  }
  return {.may_need_disruption =
              kills_go_on(pod, view.now) || (!resizes_pods(view.vpa) && reason_to_disrupt(view, pod))};
}

Sizes settled_in_place(const View& view, const PodView& pod) {
  Remarks unheard;
  const Wanted wanted = is_near_aim(view, pod) ? Wanted{} : wanted_in_place(view, pod, unheard);
  return with_changes(with_changes(pod.spec, wanted.free), wanted.restarting);
}

}  // namespace snug::planning
