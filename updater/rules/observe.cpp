#include <algorithm>

#include "model/sizes.h"
#include "updater/rules/rules.h"

namespace snug::planning {
namespace {

/// The size that the pod would have if nobody else had resized it; null where there is no telling.
const Sizes* expected_size(const Member& member, const PodRecord& record) {
  if (!record.intended.empty()) {
    return &record.intended;
  }
  const PodTemplate* pod_template = template_of(member);
  const bool as_template_gave = pod_template != nullptr && !member.pod->admitted && member.pod->generation > 1;
  return as_template_gave ? &pod_template->containers : nullptr;
}

bool differs(const Pod& pod, const Sizes& expected) {
  return std::ranges::any_of(pod.containers, [&](const Container& container) {
    const Resources& size = size_of(expected, container.name);
    return exceeds(container.resources, size) || exceeds(size, container.resources);
  });
}

/// The record is stored before the resize is sent, so a crash or a lost request leaves it ahead of the spec.
void catch_up_with_spec(Candidate& candidate) {
  PodRecord& record = candidate.record;
  Resize& resize = *record.resize;
  const bool never_arrived = resize.phase == Resize::Phase::sent && candidate.spec == resize.from;
  if (never_arrived && candidate.progress == Progress::settled) {
    record.resize.reset();
  } else {
    resize.phase = Resize::Phase::sent;
  }
  record.intended = candidate.spec;
  candidate.noted = true;
}

/// An early raise is measured from the last limit that anything else set.
void reset_early_raises(Candidate& candidate, std::span<const Change> changes) {
  for (const Change& change : changes) {
    const auto raises = candidate.record.raises.find(change.container->name);
    if (raises != candidate.record.raises.end() && change.from.limits.memory != change.to.limits.memory &&
        candidate.record.resize->reason != Reason::near_limit && change.to.limits.memory > change.from.limits.memory) {
      raises->second.early_base = 0_B;
    }
  }
}

void mark_applied(Pass& pass, Candidate& candidate) {
  Resize& resize = *candidate.record.resize;
  resize.phase = Resize::Phase::applied;
  resize.changed = pass.now;
  start_watch(resize, pass.now);
  candidate.noted = true;

  const Changes changes = changes_between(*candidate.pod, resize.from, candidate.spec);
  reset_early_raises(candidate, changes);
  for (const Change& change : changes) {
    if (change.resource == Resource::cpu && resize.reason == Reason::off_target) {
      std::erase(candidate.record.followed, change.container->name);
    }
  }
  if (!changes.empty()) {
    log_change(pass, {resize.sent, candidate.pod->key.name, resize.reason, false, resize.from, candidate.spec});
  }
}

/// Another autoscaler may have left a resize that the kubelet cannot apply, and which blocks every later one.
void adopt_stuck_resize(const Pass& pass, Candidate& candidate) {
  const Pod& pod = *candidate.pod;
  const Sizes in_force = sizes_in_force(pod);
  const bool raised_by_others = !candidate.record.floors.empty() || changed_by_others(*candidate.member);
  if (in_force == candidate.spec || raised_by_others) {
    return;
  }
  const bool restarts = std::ranges::any_of(changes_between(pod, in_force, candidate.spec), [&](const Change& each) {
    return cost_of(*each.container, each.resource, pass.record) == Cost::restart;
  });
  candidate.record.resize = Resize{
      .reason = Reason::off_target, .sent = pass.now, .changed = pass.now, .from = in_force, .restarts = restarts};
  candidate.record.intended = candidate.spec;
  candidate.noted = true;
}

}  // namespace

bool changed_by_others(const Member& member) {
  const Sizes* expected = expected_size(member, member.pod->record);
  return expected != nullptr && differs(*member.pod, *expected);
}

void follow_resize(Pass& pass, Candidate& candidate) {
  const auto& resize = candidate.record.resize;
  if (resize && resize->phase != Resize::Phase::applied && candidate.spec != candidate.record.intended) {
    catch_up_with_spec(candidate);
  }
  const bool sent = resize && resize->phase == Resize::Phase::sent;
  if (sent && candidate.progress == Progress::settled) {
    mark_applied(pass, candidate);
  } else if (!resize && is_stuck(candidate.progress) && updates_pods(pass.vpa) && pass.settings.in_place) {
    adopt_stuck_resize(pass, candidate);
  }
}

/// A raise becomes the pod's floor, and a cut overrules any floor that it had.
void respect_others_changes(const Pass& pass, Candidate& candidate) {
  PodRecord& record = candidate.record;
  const Sizes* expected = expected_size(*candidate.member, record);
  if (expected == nullptr || !differs(*candidate.pod, *expected)) {
    return;
  }
  for (const Change& change : changes_between(*candidate.pod, *expected, candidate.spec)) {
    if (exceeds(change.from, change.to)) {
      record.floors.erase(change.container->name);
    }
  }
  for (const Change& change : changes_between(*candidate.pod, *expected, candidate.spec)) {
    if (exceeds(change.to, change.from)) {
      raise_floor(record.floors, change.container->name, change.to, Reason::floor, pass.now);
    }
  }
  if (record.original.empty()) {
    record.original = overlaid(candidate.spec, *expected);
  }
  record.intended = candidate.spec;
  record.resize.reset();
  candidate.noted = true;
}

}  // namespace snug::planning
