#include <fmt/format.h>

#include <algorithm>

#include "model/resize_cost.h"
#include "model/sizes.h"
#include "updater/rules/rules.h"
#include "updater/view/obstacles.h"

namespace snug::planning {
namespace {

/// What a restore asks `fit` for.
struct Goals {
  Aims aims;
  PodRecord with_floors;  ///< They carry the limits.
};

/// A container that waits in a crash loop has nothing to lose by a restart.
bool restores_freely(const View& view, const Container& container, Resource resource, Remarks& remarks) {
  const bool down = container.status.crash_looping && !container.status.running_since;
  if (down || cost_of(container, resource, *view.record) == Cost::free) {
    return true;
  }
  remarks.hold(Cut{container.name, resource, Reason::restore_needs_restart,
                   of(container.restarts_on_resize, resource) ? "its resize policy is RestartContainer"
                                                              : "an earlier resize restarted it"});
  return false;
}

/// The kubelet applies all of a resize or none, so requests grow only into `room`. Limits take none, unless the pod is
/// Guaranteed.
Goals goals_within(Totals room, const Sizes& lacks, const View& view, const PodView& pod, Remarks& remarks) {
  const bool tied = qos_of(pod.pod) == Qos::guaranteed && pod.pod.pod_resources == Resources{};
  Goals goals;
  for (const Container& container : pod.pod.containers) {
    for_each_resource([&]<Unit U>(U) {
      const Resources due = part_of(size_of(lacks, container.name), U::resource);
      if (due == Resources{} || !restores_freely(view, container, U::resource, remarks)) {
        return;
      }
      const U has = or_zero<U>(container.resources.requests);
      const U wanted = std::max({has, or_zero<U>(due.requests), tied ? or_zero<U>(due.limits) : U{}});
      const U growth = pod.pod.pod_resources.requests.of<U>() ? wanted - has : std::min(wanted - has, room.of<U>());
      room.of<U>() -= std::min(growth, room.of<U>());
      if (has + growth < wanted) {
        remarks.hold(Reason::resize_deferred, fmt::format("{} lacks {}", pod.pod.node, name_of(U::resource)));
      }
      goals.aims[container.name].of<U>() = std::max(has + growth, U(1));
      Floor& floor = goals.with_floors.floors[container.name];
      floor.size.limits.of<U>() = tied ? std::optional(has + growth) : due.limits.of<U>();
      floor.until = Time::max();
    });
  }
  return goals;
}

/// Whatever lowered a container, the VPA's policies and limit rules may no longer cover it. So `fit` gets a VPA that
/// bounds nothing, and that has no history for anything to fall by.
Changes restoring_changes(const Totals& room, const Sizes& lacks, const View& view, const PodView& pod,
                          Remarks& remarks) {
  const Goals goals = goals_within(room, lacks, view, pod, remarks);
  if (goals.aims.empty()) {
    return {};
  }
  Vpa unbounded{.limits = {LimitRule::keep, LimitRule::keep}};
  for (const auto& [name, aim] : goals.aims) {
    unbounded.policies.push_back({.container = name});
  }
  VpaSettings settings = settings_for(unbounded, view.workload.settings);
  settings.container_max = {};
  const Terms terms{.pod = pod.pod,
                    .vpa = unbounded,
                    .settings = settings,
                    .now = view.now,
                    .pod_template = pod.pod_template,
                    .limit_ranges = view.workload.limit_ranges,
                    .pod_record = goals.with_floors};
  const Fit fit = fit_running({.aims = goals.aims, .only_what_must = true}, terms, surroundings_of(view, pod));
  for (const Cut& cut : fit.cuts) {
    if (cut.reason != Reason::usage_unknown && cut.reason != Reason::guaranteed_waste) {
      remarks.hold(cut);
    }
  }
  Changes changes = changes_between(pod.pod, pod.spec, fit.sizes);
  std::erase_if(changes, [&](const Change& change) {
    const Resources due = part_of(size_of(lacks, change.container->name), change.resource);
    const bool arrives = above(due, change.to) != due;
    return exceeds(change.from, change.to) || !(arrives || noticeable(change.from, change.to));
  });
  return changes;
}

}  // namespace

Sizes below_template(const View& view, const PodView& pod) {
  const Terms terms = terms_of(view, pod);
  const Sizes in_force = pod.busy ? sizes_in_force(pod.pod) : Sizes{};
  Sizes lacks;
  for (const Container& container : pod.pod.containers) {
    const Resources has =
        pod.busy ? lowest(container.resources, size_of(in_force, container.name)) : container.resources;
    const Resources due = shortfall_of(has, template_of(container, terms));
    if (due != Resources{} && container.kind != ContainerKind::init) {
      lacks.emplace(container.name, due);
    }
  }
  return lacks;
}

/// Under `snug.vpa/restore`, what is below the template returns to it where that is free: in every mode, and during a
/// pause. `model/aim.cpp` keeps it there.
Proposal restore_template(const View& view, const PodView& pod) {
  const Sizes lacks = view.vpa.restoring && pod.pod.phase == Phase::running ? below_template(view, pod) : Sizes{};
  Proposal proposal;
  if (lacks.empty()) {
    return proposal;
  }
  if (const auto why = cannot_resize(view, pod)) {
    proposal.hold(*why);
    return proposal;
  }
  const Totals room = room_beside(pod).value_or(Totals{Millicores::max(), Bytes::max()});
  Changes changes = restoring_changes(room, lacks, view, pod, proposal);
  if (!set_aside_refused(view, pod, changes, proposal).empty() && changes.empty()) {
    // What turned down the requests may still take the limits.
    Remarks ignored;
    changes = restoring_changes({}, lacks, view, pod, ignored);
    set_aside_refused(view, pod, changes, proposal);
  }
  proposal = resize_freely(view, pod, std::move(changes), Reason::restoring, std::move(proposal));
  if (proposal.action) {
    proposal.action->evidence = "the template has " + to_string(lacks);
    proposal.claim.returns_limit = false;
    proposal.claim.node_room =
        pod.member.node != nullptr &&
        !covers(scheduled_requests(pod.pod), total_requests(with_sizes(pod.pod, proposal.action->to)));
    proposal.is_final = true;
  }
  return proposal;
}

}  // namespace snug::planning
