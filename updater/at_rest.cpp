#include <algorithm>

#include "model/sizes.h"
#include "updater/plan.h"
#include "updater/rules/rules.h"

namespace snug {
namespace {

using namespace planning;

bool resize_is_quiet(const Pod& pod, const Vpa& vpa, const UpdaterSettings& settings, Time now) {
  const auto& resize = pod.record.resize;
  if (!resize || has_lapsed(*resize, settings, now)) {
    return true;
  }
  return resize->phase != Resize::Phase::sent && pod.ready && !awaits_verdict(pod, *resize, vpa.record) &&
         std::ranges::none_of(pod.containers, [&](const Container& each) { return restarted_since(*resize, each); });
}

bool is_healthy(const Member& member, const Container& container, Time now) {
  const Pod& pod = *member.pod;
  return !is_failing(container) && recent_kill(pod, container, now) == nullptr && !is_near_limit(member, container) &&
         !exceeds(floor_of(pod.record.floors, container.name, now), container.resources);
}

bool pod_at_rest(const Workload& workload, const Member& member, const UpdaterSettings& settings, Time now) {
  const Pod& pod = *member.pod;
  const Vpa& vpa = *workload.vpa;
  if (!pod.record_problem.empty() || pod.unschedulable_since || pod.resize_pending || pod.resize_in_progress ||
      is_boosted(pod) || !resize_is_quiet(pod, vpa, settings, now)) {
    return false;
  }
  if (!updates_pods(vpa)) {
    return !pod.record.resize || !changed_by_others(member);
  }
  if (changed_by_others(member) ||
      !std::ranges::all_of(pod.containers, [&](const Container& each) { return is_healthy(member, each, now); })) {
    return false;
  }
  return resizes_pods(vpa) ? is_on_target(workload, member, now)
                           : !may_be_worth_disrupting(workload, member, settings, now);
}

}  // namespace

bool at_rest(const Workload& workload, const UpdaterSettings& settings, Time now) {
  now = std::chrono::floor<std::chrono::seconds>(now);
  return std::ranges::all_of(workload.members,
                             [&](const Member& member) {
                               return !is_live(*member.pod) || pod_at_rest(workload, member, settings, now);
                             }) &&
         !record_needs_upkeep(workload, now);
}

}  // namespace snug
