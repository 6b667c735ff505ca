#include "updater/view/view.h"

#include <algorithm>

#include "model/resize_cost.h"
#include "updater/view/steps.h"

namespace snug::planning {
namespace {

/// Before Kubernetes 1.34 nothing shows that the kubelet has seen a spec that was put back.
constexpr Duration time_to_see = 10s;

bool is_busy(PodView& pod, Time now) {
  const auto& resize = pod.record.resize;
  return pod.progress != Progress::settled ||
         (resize && resize->phase == Resize::Phase::withdrawn && pod.pod.observed_generation == 0 &&
          pod.remarks.waits(now, resize->changed + time_to_see));
}

/// Brings the records up to date with what has happened to the pod.
PodView observe(const Given& given, const Member& member, Record& record) {
  const Pod& seen = *member.pod;
  PodView pod{member, seen, pod_template_of(member.owners), sizes_of(seen), progress_of(seen, given.now), seen.record};
  if (!seen.record_problem.empty()) {
    return pod;
  }
  forget_old(given, pod);
  track_resize(given, pod, record);
  judge_canary(given, pod, record);
  if (updates_pods(given.vpa)) {
    respect_others_changes(given, pod);
    watch_for_harm(given, pod, record);
    answer_memory_emergencies(given, *record, pod);
  }
  pod.busy = is_busy(pod, given.now);
  pod.too_large_to_schedule = is_too_large_to_schedule(given, *record, pod);
  return pod;
}

bool is_returning_a_limit(const PodView& pod) {
  const auto& resize = pod.record.resize;
  return resize && resize->phase == Resize::Phase::sent && resize->reason == Reason::limit_returned &&
         !is_stuck(pod.progress);
}

const Pod* lately_admitted(const View& view) {
  const auto newest = std::ranges::find_if(view.pods, [&](const PodView& each) {
    return each.pod.created == view.newest_pod && each.record.from_webhook && !each.record.resize;
  });
  return newest != view.pods.end() && view.now < view.newest_pod + 1h ? &newest->pod : nullptr;
}

}  // namespace

View view_of(const Workload& workload, const UpdaterSettings& settings, Time now) {
  View view{{workload, *workload.vpa, settings, now}, Record(workload.vpa->record)};
  keep_up_record(view, view.record);
  if (view.vpa.mode != UpdateMode::off) {
    track_templates(view, view.record);
    track_scalers(view, view.record);
  }
  view.pods.reserve(workload.members.size());
  for (const Member& member : workload.members) {
    view.newest_pod = std::max(view.newest_pod, member.pod->created);
    watch_for_trouble(view, member, view.record, view.remarks);
    if (is_live(*member.pod)) {
      view.pods.push_back(observe(view, member, view.record));
    }
  }
  track_hpa_requests(view, view.record);
  track_refused_pods(view, view.record, view.remarks);
  track_disruptions(view, view.pods, view.record, view.remarks);
  if (std::ranges::any_of(view.pods, &PodView::too_large_to_schedule)) {
    // Evicting another pod would only add one more like it.
    back_off_evictions(view.record, now);
    view.precedents = precedents_of(view);
  }

  // The records are complete from here on.
  view.groups = count_groups(view, *view.record, view.pods);
  view.canary_until = canary_until(view);
  find_crowding(view);
  view.lately_admitted = lately_admitted(view);
  view.limit_returning = std::ranges::any_of(view.pods, is_returning_a_limit);
  for (PodView& pod : view.pods) {
    aim(view, *view.record, pod);
    pod.wanted = wanted_by(view, pod, pod.remarks);
  }
  view.remarks.add(standing_holds(view));
  return view;
}

Terms terms_of(const Given& given, const WorkloadRecord& record, const PodView& pod, const PodRecord& pod_record) {
  const Workload& workload = given.workload;
  return {.pod = pod.pod,
          .vpa = given.vpa,
          .settings = workload.settings,
          .now = given.now,
          .pod_template = pod.pod_template,
          .limit_ranges = workload.limit_ranges,
          .hpas = workload.hpas,
          .paused = workload.paused,
          .record = record,
          .pod_record = pod_record,
          .node = pod.member.node};
}

const PodMemory& memory_of(const Member& member) {
  static const PodMemory unknown;
  return member.memory != nullptr ? *member.memory : unknown;
}

std::optional<Cut> cannot_resize(const Given& given, const PodView& pod) {
  return snug::cannot_resize(pod.pod, pod.member.node, given.workload.settings);
}

bool is_boosted(const Pod& pod) {
  return std::ranges::any_of(pod.containers, [](const Container& each) { return each.before_boost.has_value(); });
}

bool boost_is_over(const Given& given, const PodView& pod, const Container& container, Remarks& remarks) {
  const std::optional<StartupBoost> boost = boost_for(given.vpa, container.name);
  const Duration* recorded = given.workload.vpa_deleted ? find_in(pod.record.boosts, container.name) : nullptr;
  const Duration lasts = recorded != nullptr ? *recorded : boost.value_or(StartupBoost{}).duration;
  return container.before_boost && pod.pod.ready && !remarks.waits(given.now, pod.pod.ready_changed + lasts);
}

}  // namespace snug::planning
