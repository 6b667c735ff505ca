#include <algorithm>

#include "model/aim.h"
#include "model/sizes.h"
#include "updater/refusals.h"
#include "updater/rules/rules.h"
#include "updater/view/obstacles.h"

namespace snug::planning {
namespace {

bool was_refused(const PodView& pod, const Sizes& to, Time now) {
  return std::ranges::any_of(pod.record.refusals, [&](const Refusal& refusal) {
    return refusal.inputs != 0 && now < expiry_of(refusal) && refusal.asked == difference(pod.spec, to);
  });
}

/// As far as the API server allows. The size comes from the kubelet's status, and not from the record, which the pod's
/// author can write.
Sizes way_back(const View& view, const PodView& pod) {
  Sizes back = keeping_raised_limits(view, pod, sizes_in_force(pod.pod, pod.record.resize->from));
  return was_refused(pod, back, view.now) ? pod.spec : back;
}

/// It takes no budget, and goes on record as a part of the resize that it corrects.
Action correction(const View& view, const PodView& pod, const Sizes& to, Reason reason) {
  const std::string message = kubelet_message(pod.pod);
  Action action =
      to != pod.spec ? resize_of(view, pod, to, reason, message) : action_on(pod, Action::Kind::note, reason, message);
  action.urgent = true;
  action.restarts = false;
  action.record.resize = pod.record.resize;
  action.record.resize->changed = view.now;
  return action;
}

Proposal withdraw(const View& view, const PodView& pod, Reason reason) {
  const Resize& sent = *pod.record.resize;
  Action action = correction(view, pod, way_back(view, pod), reason);
  action.record.resize->phase = Resize::Phase::withdrawn;
  if (reason != Reason::target_changed) {
    remember(action.record,
             {.reason = reason,
              .asked = difference(action.to != pod.spec ? sizes_in_force(pod.pod, sent.from) : sent.from, pod.spec),
              .at = reason == Reason::resize_deferred ? sent.sent : view.now,
              .message = action.evidence});
  }
  return {.action = std::move(action)};
}

/// A memory limit below usage holds up the other changes too, so it alone goes back.
std::optional<Action> raise_limits_again(const View& view, const PodView& pod) {
  Changes raises = changes_between(pod.pod, pod.spec, sizes_in_force(pod.pod, pod.record.resize->from));
  std::erase_if(raises, [](const Change& each) { return each.to.limits.memory <= each.from.limits.memory; });
  const Sizes to = with_changes(pod.spec, raises);
  if (raises.empty() || was_refused(pod, to, view.now)) {
    return std::nullopt;
  }
  Action action = correction(view, pod, to, Reason::limit_below_usage);
  remember(action.record,
           {.reason = action.reason, .asked = difference(to, pod.spec), .at = view.now, .message = action.evidence});
  return action;
}

/// By what `fit` makes of the aim, or the same size would be asked for again. While the pod is young, its aim is the
/// size that was asked for, so it is judged as it was before.
bool target_fell(const View& view, const PodView& pod) {
  const Resize& resize = *pod.record.resize;
  if (resize.reason != Reason::off_target) {
    return false;
  }
  const Pod before = with_sizes(pod.pod, resize.from);
  const Terms terms = terms_of(view, pod);
  const Sizes wanted = fit_running({.aims = aims_of(terms.about(before))}, terms, surroundings_of(view, pod)).sizes;
  return std::ranges::any_of(changes_between(pod.pod, resize.from, pod.spec), [&](const Change& change) {
    const Resources asked{.requests = change.to.requests};
    const Resources aim{.requests = part_of(size_of(wanted, change.container->name), change.resource).requests};
    return exceeds(asked, change.from) && exceeds(asked, aim) && noticeable(asked, aim);
  });
}

/// A restarting resize does not wait: it holds a PDB's budget, and could strike at any moment.
Proposal handle_deferred(const View& view, const PodView& pod) {
  const Resize& resize = *pod.record.resize;
  Proposal waiting;
  if (resize.restarts || !waiting.waits(view.now, resize.sent + view.settings.deferred_timeout)) {
    return withdraw(view, pod, Reason::resize_deferred);
  }
  return target_fell(view, pod) ? withdraw(view, pod, Reason::target_changed) : waiting;
}

Proposal await_kubelet(const View& view, const PodView& pod) {
  const Resize& resize = *pod.record.resize;
  const Duration to_answer = resize.restarts ? view.settings.acknowledge_timeout : view.settings.unacknowledged_timeout;
  const Duration patience = pod.progress == Progress::unacknowledged ? to_answer : view.settings.in_progress_timeout;
  Proposal waiting;
  if (!waiting.waits(view.now, resize.changed + patience)) {
    return withdraw(view, pod, Reason::resize_stuck);
  }
  if (pod.pod.observed_generation == 0 && (pod.pod.resize_pending || pod.pod.resize_in_progress)) {
    // Only time tells the kubelet's answer from a condition that lingers.
    waiting.waits(view.now, resize.changed + condition_lingers);
  }
  return waiting;
}

}  // namespace

/// What follows when the kubelet does not apply a resize.
Proposal undo_failed_resize(const View& view, const PodView& pod) {
  const auto& resize = pod.record.resize;
  if (!resize || resize->phase == Resize::Phase::applied || !view.workload.settings.in_place) {
    return {};
  }
  const bool infeasible = pod.progress == Progress::infeasible;
  const Reason cause = infeasible ? infeasible_for(kubelet_message(pod.pod)) : Reason::resize_deferred;
  if (resize->phase == Resize::Phase::withdrawn) {
    // The API server may have refused the way back for a while. Or a resize applied just as it was withdrawn, and the
    // old size then had no room.
    const bool again = (infeasible || pod.progress == Progress::deferred) && way_back(view, pod) != pod.spec;
    return again ? withdraw(view, pod, cause) : Proposal{};
  }
  if (infeasible) {
    return withdraw(view, pod, cause);
  }
  if (pod.progress == Progress::deferred) {
    return handle_deferred(view, pod);
  }
  if (auto raise = pod.progress == Progress::error ? raise_limits_again(view, pod) : std::nullopt) {
    return {.action = std::move(raise)};
  }
  return await_kubelet(view, pod);
}

}  // namespace snug::planning
