#include "updater/restore.h"

#include <algorithm>

#include "updater/arbiter/arbiter.h"
#include "updater/records.h"
#include "updater/rules/rules.h"

namespace snug {
namespace {

/// A kubelet that works sees within this time that a resize was taken back.
constexpr Duration time_to_take_back = std::chrono::seconds(10);

bool awaits_kubelet(const planning::PodView& pod, const UpdaterSettings& settings, Time started, Time now) {
  const auto& resize = pod.record.resize;
  const Time since = resize && resize->phase != Resize::Phase::applied ? resize->changed : started;
  const bool withdrawn = resize && resize->phase == Resize::Phase::withdrawn;
  return pod.busy &&
         now <= since + std::min(settings.in_progress_timeout, withdrawn ? time_to_take_back : Duration::max());
}

}  // namespace

UpdaterSettings settings_for_restore(Duration timeout, Duration canary_wait) {
  return {.canary_wait = canary_wait,
          .deferred_timeout = timeout,
          .acknowledge_timeout = timeout,
          .unacknowledged_timeout = timeout,
          .in_progress_timeout = timeout};
}

Vpa for_restore(Vpa vpa) {
  vpa.mode = UpdateMode::off;
  vpa.restoring = true;
  vpa.problems.clear();
  vpa.record_problem.clear();
  for (auto& [container, verdicts] : vpa.record.verdicts) {
    for (Verdict* verdict : {&verdicts.cpu, &verdicts.memory}) {
      *verdict = *verdict == Verdict::free ? Verdict::untried : *verdict;
    }
  }
  return vpa;
}

RestorePlan plan_restore(const Workload& workload, const UpdaterSettings& settings, Time started, Time now) {
  const planning::View view = planning::view_of(workload, settings, std::chrono::floor<std::chrono::seconds>(now));
  RestorePlan next{.plan = planning::arbitrate(view, planning::propose_restore(view), {})};
  next.plan.record = *view.record;
  next.under_way = std::ranges::count(next.plan.holds, Reason::canary_under_way, &Hold::reason) > 0;
  for (const planning::PodView& pod : view.pods) {
    if (Sizes lacks = planning::below_template(view, pod); !lacks.empty()) {
      next.below.push_back({pod.pod.key, pod.pod.uid, pod.busy ? sizes_in_force(pod.pod) : pod.spec, std::move(lacks)});
      next.under_way = next.under_way || awaits_kubelet(pod, settings, started, view.now);
    }
  }
  return next;
}

WorkloadRecord with_lessons(WorkloadRecord stored, const WorkloadRecord& seen) {
  for (const PastChange& change : seen.changes) {
    planning::log_change(stored, change);
  }
  for (const auto& [container, verdicts] : seen.verdicts) {
    for (const Resource resource : {Resource::cpu, Resource::memory}) {
      if (of(verdicts, resource) != Verdict::restarts) {
        continue;
      }
      // A verdict holds for one template.
      if (std::exchange(stored.template_fingerprint, seen.template_fingerprint) != seen.template_fingerprint) {
        stored.verdicts.clear();
      }
      of(stored.verdicts[container], resource) = Verdict::restarts;
    }
  }
  return stored;
}

}  // namespace snug
