#include <algorithm>

#include "model/following.h"
#include "model/resize_cost.h"
#include "model/sizes.h"
#include "updater/records.h"
#include "updater/refusals.h"
#include "updater/view/steps.h"

/// What has become of the pod's latest resize, whoever sent it.
namespace snug::planning {
namespace {

/// The size that the pod would have if nobody else had resized it; null where there is no telling.
const Sizes* expected_size(const PodView& pod, const PodRecord& record) {
  if (!record.intended.empty()) {
    return &record.intended;
  }
  const bool as_template_gave = pod.pod_template != nullptr && !pod.pod.admitted && pod.pod.generation > 1;
  return as_template_gave ? &pod.pod_template->containers : nullptr;
}

bool changed_by_others(const PodView& pod, const PodRecord& record) {
  const Sizes* expected = expected_size(pod, record);
  return expected != nullptr && *expected != pod.spec && (exceeds(pod.spec, *expected) || exceeds(*expected, pod.spec));
}

/// The record is stored before the resize is sent, so a crash or a lost request leaves it ahead of the spec.
void catch_up_with_spec(PodView& pod) {
  PodRecord& record = pod.record;
  Resize& resize = *record.resize;
  const bool never_arrived = resize.phase == Resize::Phase::sent && pod.spec == resize.from;
  if (never_arrived && pod.progress == Progress::settled) {
    record.resize.reset();
  } else {
    resize.phase = Resize::Phase::sent;
  }
  record.intended = pod.spec;
  pod.has_news = true;
}

void note_applied(const Change& change, Reason reason, PodRecord& record) {
  const std::string& name = change.container->name;
  // An early raise is measured from the last limit that anything else set.
  if (const auto raises = record.raises.find(name); raises != record.raises.end() && reason != Reason::near_limit &&
                                                    change.to.limits.memory > change.from.limits.memory) {
    raises->second.early_base = 0_B;
  }
  const Amounts resting{resting_request<Millicores>(record, name), resting_request<Bytes>(record, name)};
  const bool rests_beside_a_follower = reason == Reason::following_load &&
                                       change.to.requests == part_of({.requests = resting}, change.resource).requests;
  if (reason == Reason::off_target || reason == Reason::request_returned || rests_beside_a_follower) {
    forget_following(record, name, change.resource);
  }
}

void mark_applied(PodView& pod, Record& record, Time now) {
  Resize& resize = *pod.record.resize;
  resize.phase = Resize::Phase::applied;
  resize.changed = now;
  if (!resize.good.empty() && resize.watch_until == Time{}) {
    resize.watch_until = now + harm_watch;
  }
  pod.has_news = true;

  const Changes changes = changes_between(pod.pod, resize.from, pod.spec);
  for (const Change& change : changes) {
    note_applied(change, resize.reason, pod.record);
  }
  if (!changes.empty()) {
    log_change(record.edit(), {resize.sent, pod.pod.key.name, resize.reason, false, resize.from, pod.spec});
  }
}

/// Another autoscaler may have left a resize that the kubelet cannot apply, and which blocks every later one.
void adopt_stuck_resize(PodView& pod, const WorkloadRecord& record, Time now) {
  const Sizes in_force = sizes_in_force(pod.pod);
  if (in_force == pod.spec || !pod.record.floors.empty() || changed_by_others(pod, pod.pod.record)) {
    return;
  }
  const bool restarts = std::ranges::any_of(changes_between(pod.pod, in_force, pod.spec), [&](const Change& each) {
    return cost_of(*each.container, each.resource, record) == Cost::restart;
  });
  pod.record.resize =
      Resize{.reason = Reason::off_target, .sent = now, .changed = now, .from = in_force, .restarts = restarts};
  pod.record.intended = pod.spec;
  pod.has_news = true;
}

/// Room that following gave away has been taken by a neighbour.
bool following_was_deferred(const PodView& pod) {
  const auto& resize = pod.record.resize;
  return resize && resize->phase == Resize::Phase::sent && pod.progress == Progress::deferred &&
         std::ranges::any_of(pod.pod.containers, [&](const Container& each) {
           return is_followed(pod.record, each.name, Resource::cpu) &&
                  each.resources.requests.cpu > size_of(resize->from, each.name).requests.cpu;
         });
}

/// As with swap. A pod that was admitted there with less than the target could never grow.
bool node_refuses_memory(const Given& given, const PodView& pod) {
  return given.vpa.following && !given.vpa.following->memory.empty() &&
         std::ranges::any_of(pod.record.refusals, [&](const Refusal& each) {
           return each.reason == Reason::node_refuses_resize && resource_at_fault(each) == Resource::memory;
         });
}

}  // namespace

void track_resize(const Given& given, PodView& pod, Record& record) {
  const auto& resize = pod.record.resize;
  if (resize && resize->phase != Resize::Phase::applied && pod.spec != pod.record.intended) {
    catch_up_with_spec(pod);
  }
  const bool sent = resize && resize->phase == Resize::Phase::sent;
  if (sent && pod.progress == Progress::settled) {
    mark_applied(pod, record, given.now);
  } else if (!resize && is_stuck(pod.progress) && updates_pods(given.vpa) && given.workload.settings.in_place) {
    adopt_stuck_resize(pod, *record, given.now);
  }
  if (following_was_deferred(pod)) {
    stop_following(record, Resource::cpu, given.now);
  }
  if (node_refuses_memory(given, pod)) {
    stop_following(record, Resource::memory, given.now);
  }
}

/// A raise becomes the pod's floor, and a cut overrules any floor that it had.
void respect_others_changes(const Given& given, PodView& pod) {
  PodRecord& record = pod.record;
  if (!changed_by_others(pod, record)) {
    return;
  }
  const Sizes expected = *expected_size(pod, record);
  const Changes changes = changes_between(pod.pod, expected, pod.spec);
  for (const Change& change : changes) {
    if (exceeds(change.from, change.to)) {
      record.floors.erase(change.container->name);
    }
  }
  for (const Change& change : changes) {
    if (exceeds(change.to, change.from)) {
      raise_floor(record.floors, change.container->name, change.to, Reason::floor, given.now + floor_lasts);
    }
  }
  if (record.original.empty()) {
    record.original = overlaid(pod.spec, expected);
  }
  record.intended = pod.spec;
  record.resize.reset();
  pod.has_news = true;
}

}  // namespace snug::planning
