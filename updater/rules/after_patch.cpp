#include <algorithm>

#include "model/sizes.h"
#include "updater/refusals.h"
#include "updater/rules/rules.h"

/// What follows when the kubelet does not apply a resize.
namespace snug::planning {
namespace {

/// A container may take its whole grace period to stop.
constexpr Duration in_progress_timeout = 30min;
constexpr Duration unacknowledged_timeout = 10min;
/// Before Kubernetes 1.34 nothing shows that the kubelet has seen a spec that was put back.
constexpr Duration time_to_see = 10s;

std::string kubelet_message(const Pod& pod) {
  const auto& condition = pod.resize_pending ? pod.resize_pending : pod.resize_in_progress;
  return condition ? condition->message.substr(0, 400) : "the kubelet has not answered";
}

bool was_refused(const Pass& pass, const Candidate& candidate, const Sizes& to) {
  return std::ranges::any_of(candidate.record.refusals, [&](const Refusal& refusal) {
    return refusal.inputs != 0 && pass.now < expiry_of(refusal) && refusal.asked == difference(candidate.spec, to);
  });
}

/// As far as the API server allows. The size comes from the kubelet's status, and not from the record, which the pod's
/// author can write.
Sizes way_back(const Pass& pass, const Candidate& candidate) {
  Sizes back = keeping_raised_limits(pass, candidate, sizes_in_force(*candidate.pod, candidate.record.resize->from));
  return was_refused(pass, candidate, back) ? candidate.spec : back;
}

void withdraw(Pass& pass, Candidate& candidate, Reason reason) {
  const Resize sent = *candidate.record.resize;
  const Sizes back = way_back(pass, candidate);
  const std::string message = kubelet_message(*candidate.pod);
  const bool changes_spec = back != candidate.spec;
  Action& action = changes_spec ? resize(pass, candidate, back, reason, message)
                                : act(pass, candidate, Action::Kind::note, reason, message);
  action.urgent = true;
  action.restarts = false;
  action.record.resize = sent;
  action.record.resize->phase = Resize::Phase::withdrawn;
  action.record.resize->changed = pass.now;
  if (reason != Reason::target_changed) {
    remember(action.record,
             {.reason = reason,
              .asked = difference(changes_spec ? sizes_in_force(*candidate.pod, sent.from) : sent.from, candidate.spec),
              .at = reason == Reason::resize_deferred ? sent.sent : pass.now,
              .message = message});
  }
}

/// A memory limit below usage holds up the other changes too, so it alone goes back.
bool raise_limits_again(Pass& pass, Candidate& candidate) {
  const Pod& pod = *candidate.pod;
  const Resize sent = *candidate.record.resize;
  Changes raises = changes_between(pod, candidate.spec, sizes_in_force(pod, sent.from));
  std::erase_if(raises, [](const Change& each) { return each.to.limits.memory <= each.from.limits.memory; });
  const Sizes to = with_changes(candidate.spec, raises);
  if (raises.empty() || was_refused(pass, candidate, to)) {
    return false;
  }
  Action& action = resize(pass, candidate, to, Reason::limit_below_usage, kubelet_message(pod));
  action.urgent = true;
  action.restarts = false;
  action.record.resize = sent;
  action.record.resize->changed = pass.now;
  remember(action.record, {.reason = Reason::limit_below_usage,
                           .asked = difference(to, candidate.spec),
                           .at = pass.now,
                           .message = kubelet_message(pod)});
  return true;
}

Changes growth_of(const Candidate& candidate) {
  Changes changes = changes_between(*candidate.pod, candidate.record.resize->from, candidate.spec);
  std::erase_if(changes, [](const Change& each) { return !exceeds({.requests = each.to.requests}, each.from); });
  return changes;
}

/// By what `fit` makes of the target, or the same size would be asked for again.
bool target_fell(const Pass& pass, Candidate& candidate) {
  if (candidate.record.resize->reason != Reason::off_target) {
    return false;
  }
  const Sizes wanted = fit_in_place(pass, candidate, held_targets(pass, candidate), {}).sizes;
  return std::ranges::any_of(growth_of(candidate), [&](const Change& change) {
    const Resources asked{.requests = change.to.requests};
    const Resources aim{.requests = part_of(size_of(wanted, change.container->name), change.resource).requests};
    return exceeds(asked, aim) && noticeable(asked, aim);
  });
}

/// A restarting resize does not wait: it holds a PDB's budget, and could strike at any moment.
void handle_deferred(Pass& pass, Candidate& candidate) {
  const Resize& resize = *candidate.record.resize;
  if (std::ranges::any_of(growth_of(candidate), [&](const Change& change) {
        return change.resource == Resource::cpu && is_followed(candidate.record, *change.container);
      })) {
    stop_following(pass);
  }
  if (resize.restarts || !waits_until(pass, resize.sent + pass.settings.deferred_timeout)) {
    withdraw(pass, candidate, Reason::resize_deferred);
  } else if (target_fell(pass, candidate)) {
    withdraw(pass, candidate, Reason::target_changed);
  } else {
    hold(candidate, held(Reason::resize_deferred, kubelet_message(*candidate.pod)));
  }
}

Duration patience(const Pass& pass, const Candidate& candidate) {
  if (candidate.progress != Progress::unacknowledged) {
    return in_progress_timeout;
  }
  return candidate.record.resize->restarts ? pass.settings.acknowledge_timeout : unacknowledged_timeout;
}

}  // namespace

void undo_failed_resize(Pass& pass, Candidate& candidate) {
  const auto& resize = candidate.record.resize;
  if (!resize || resize->phase == Resize::Phase::applied || !pass.settings.in_place) {
    return;
  }
  if (resize->phase == Resize::Phase::withdrawn) {
    // A resize can apply just as it is withdrawn, and the old size may then have no room.
    if (candidate.progress == Progress::deferred && way_back(pass, candidate) != candidate.spec) {
      withdraw(pass, candidate, Reason::resize_deferred);
    }
  } else if (candidate.progress == Progress::infeasible) {
    withdraw(pass, candidate, Reason::resize_infeasible);
  } else if (candidate.progress == Progress::deferred) {
    handle_deferred(pass, candidate);
  } else if (candidate.progress == Progress::error && raise_limits_again(pass, candidate)) {
    return;
  } else if (!waits_until(pass, resize->changed + patience(pass, candidate))) {
    withdraw(pass, candidate, Reason::resize_stuck);
  } else if (candidate.pod->observed_generation == 0 &&
             (candidate.pod->resize_pending || candidate.pod->resize_in_progress)) {
    // Only time tells the kubelet's answer from a condition that lingers.
    waits_until(pass, resize->changed + 3s);
  }
}

Sizes keeping_raised_limits(const Pass& pass, const Candidate& candidate, Sizes sizes) {
  for (const Container& container : candidate.pod->containers) {
    Resources& size = sizes[container.name];
    if (limit_only_rises(pass.settings, container) && size.limits.memory < container.resources.limits.memory) {
      size.limits.memory = container.resources.limits.memory;
      size.requests.memory = qos_of(*candidate.pod) == Qos::guaranteed ? size.limits.memory : size.requests.memory;
    }
  }
  return sizes;
}

/// Its spec blocks every other resize, so only a new pod can have the target. It is judged by what it runs with.
void assess_if_stranded(Pass& pass, Candidate& candidate) {
  const auto& resize = candidate.record.resize;
  const bool deferred = candidate.progress == Progress::deferred;
  if (!resize || resize->phase != Resize::Phase::withdrawn || !updates_pods(pass.vpa) ||
      (!deferred && candidate.progress != Progress::infeasible) || sizes_in_force(*candidate.pod) == candidate.spec) {
    return;
  }
  candidate.spec = sizes_in_force(*candidate.pod);
  candidate.assessed = true;
  candidate.obstacles.push_back({.reason = deferred ? Reason::resize_deferred : Reason::resize_infeasible,
                                 .evict_from = resize->sent + (deferred ? pass.settings.deferred_timeout : 0s)});
}

bool is_busy(Pass& pass, const Candidate& candidate) {
  const auto& resize = candidate.record.resize;
  return candidate.progress != Progress::settled ||
         (resize && resize->phase == Resize::Phase::withdrawn && candidate.pod->observed_generation == 0 &&
          waits_until(pass, resize->changed + time_to_see));
}

}  // namespace snug::planning
