#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>

#include "model/left_alone.h"
#include "model/sizes.h"
#include "updater/rules/proposal.h"
#include "updater/view/kills.h"

/// What every restart and eviction keeps to, whatever the budget.
namespace snug::planning {
namespace {

std::optional<Reason> is_protected(const Pod& pod, Time now, Remarks& remarks) {
  if (is_owned_by(pod, "batch", "Job")) {
    return Reason::running_job;
  }
  return pod.do_not_disrupt || remarks.waits(now, pod.protected_until) ? std::optional(Reason::do_not_disrupt)
                                                                       : std::nullopt;
}

bool answers_a_kill(const PodView& pod, const Sizes& to, Time now) {
  return std::ranges::any_of(pod.pod.containers, [&](const Container& each) {
    return keeps_dying(pod, each, now) ||
           (recent_kill(pod.pod, each, now) != nullptr &&
            size_of(to, each.name).limits.memory > resources_in_force(each).limits.memory);
  });
}

/// A policy takes in whole fleets at once, whose owners have asked for nothing. A young container's target is a guess.
bool is_newly_enrolled(const View& view, const PodView& pod) {
  return view.vpa.enrolled && std::ranges::any_of(pod.pod.containers, [&](const Container& each) {
           return is_sized(each, view.vpa, pod.pod_template) && is_young(view.vpa, each.name);
         });
}

bool is_time_for_routine_disruption(const View& view, const PodView& pod, Remarks& remarks) {
  const Time opens = view.workload.windows_open_at;
  if (opens == Time::max()) {
    remarks.hold(Reason::outside_window, "none of them can be read");
  } else if (remarks.waits(view.now, opens)) {
    remarks.hold(Reason::outside_window,
                 fmt::format("until {:%a %F %R} UTC",
                             fmt::gmtime(std::chrono::floor<std::chrono::seconds>(opens).time_since_epoch().count())));
  } else if (is_newly_enrolled(view, pod)) {
    remarks.hold(Reason::newly_enrolled);
  } else {
    return true;
  }
  return false;
}

}  // namespace

std::optional<Reason> may_not_shrink(const View& view, const PodView& pod) {
  if (view.vpa.restoring) {
    return Reason::restoring;
  }
  if (view.workload.paused) {
    return Reason::paused;
  }
  return view.groups[pod.group].rolling_out ? std::optional(Reason::rollout) : std::nullopt;
}

bool is_still_boosting(const View& view, const PodView& pod, Remarks& remarks) {
  return std::ranges::any_of(pod.pod.containers, [&](const Container& each) {
    return each.before_boost && !boost_is_over(view, pod, each, remarks);
  });
}

bool may_disrupt(const View& view, const PodView& pod, const Sizes& to, Remarks& remarks) {
  const int live = view.groups[pod.group].live;
  const int least = view.vpa.min_replicas.value_or(view.settings.min_replicas);
  if (view.workload.vpa_deleted) {
    // A disruption is put on record first, and there is nowhere to put it.
    return false;
  }
  const std::optional<Reason> protection = is_protected(pod.pod, view.now, remarks);
  if (const auto why = protection ? protection : may_not_shrink(view, pod)) {
    remarks.hold(*why);
  } else if (live < least) {
    remarks.hold(Reason::min_replicas, fmt::format("{} of the {} replicas that a disruption needs", live, least));
  } else if (remarks.waits(view.now, view.vpa.created + 1s + view.settings.interval)) {
    // The extra second is the one that a creation time is rounded down by.
    remarks.hold(Reason::new_vpa);
  } else {
    return answers_a_kill(pod, to, view.now) || is_time_for_routine_disruption(view, pod, remarks);
  }
  return false;
}

Proposal resize_with_restart(const View& view, const PodView& pod, std::span<const Change> changes, Reason reason,
                             Proposal proposal) {
  Sizes to = with_changes(pod.spec, changes);
  if (may_disrupt(view, pod, to, proposal) && keeps_qos(pod, to, proposal)) {
    proposal.action = resize_of(view, pod, std::move(to), reason, evidence_for(view, pod, changes));
    proposal.action->disrupts = proposal.claim.fresh_cache = true;
  }
  return proposal;
}

}  // namespace snug::planning
