#include <algorithm>
#include <array>

#include "model/kill.h"
#include "model/resize_cost.h"
#include "model/sizes.h"
#include "updater/records.h"
#include "updater/view/steps.h"

/// `NotRequired` is no guarantee, so the first resize of each resource of each container goes to one pod.
namespace snug::planning {
namespace {

/// Beyond the wait itself, for a canary that gives no verdict.
constexpr Duration verdict_timeout = 2min;

constexpr std::array both_resources{Resource::cpu, Resource::memory};

bool changed(const Resize& resize, const Container& container, Resource resource) {
  return part_of(size_of(resize.from, container.name), resource) != part_of(container.resources, resource);
}

bool tries(const Resize& resize, const Container& container, Resource resource, const WorkloadRecord& record) {
  return resize.phase != Resize::Phase::withdrawn && !resize.restarts &&
         verdict_on(record, container.name, resource) == Verdict::untried &&
         resize.restart_counts.contains(container.name) && changed(resize, container, resource);
}

bool awaits_verdict(const Pod& pod, const Resize& resize, const WorkloadRecord& record) {
  return std::ranges::any_of(pod.containers, [&](const Container& container) {
    return std::ranges::any_of(both_resources, [&](Resource each) { return tries(resize, container, each, record); });
  });
}

/// If the resize changed both resources and one of them has been shown to be free, it was the other.
void blame(const Resize& resize, const Container& container, Record& record) {
  const auto is_suspect = [&](Resource each, Verdict verdict) {
    return changed(resize, container, each) && verdict_on(*record, container.name, each) == verdict;
  };
  const auto any = [&](Verdict verdict) {
    return std::ranges::any_of(both_resources, [&](Resource each) { return is_suspect(each, verdict); });
  };
  if (any(Verdict::restarts)) {
    return;
  }
  const Verdict suspect = any(Verdict::untried) ? Verdict::untried : Verdict::free;
  for (const Resource resource : both_resources) {
    if (is_suspect(resource, suspect)) {
      of(record.edit().verdicts[container.name], resource) = Verdict::restarts;
    }
  }
}

/// When a container that ran at the resize has ended since, whether or not it is back.
std::optional<Time> ended_at(const Resize& resize, const Container& container, Time now) {
  const bool down = container.status.terminated && resize.restart_counts.contains(container.name);
  if (!down && !restarted_since(resize, container)) {
    return std::nullopt;
  }
  const Termination* run = last_run(container);
  return run != nullptr && run->finished >= resize.sent ? std::min(run->finished, now) : now;
}

void judge(const Given& given, PodView& pod, const Container& container, Record& record) {
  Resize& resize = *pod.record.resize;
  const Time watched_until = resize.changed + given.settings.canary_wait;
  if (const auto ended = ended_at(resize, container, given.now)) {
    const Termination* run = last_run(container);
    const bool explained = run != nullptr && (run->oom_killed || !is_restarted(pod.pod, container));
    if (resize.was_stable && !explained && *ended <= watched_until) {
      blame(resize, container, record);
      pod.has_news = pod.has_news || !resize.restarts;
      resize.restarts = true;
    }
    return;
  }
  for (const Resource resource : both_resources) {
    if (tries(resize, container, resource, *record) && container.status.running_since &&
        !pod.remarks.waits(given.now, watched_until)) {
      of(record.edit().verdicts[container.name], resource) = Verdict::free;
    }
  }
}

}  // namespace

void judge_canary(const Given& given, PodView& pod, Record& record) {
  const auto& resize = pod.record.resize;
  // A verdict is found anew on each pass where there is no VPA to store it on, or `snug restore` may have found it.
  if (resize && resize->phase == Resize::Phase::applied &&
      (!resize->restarts || given.workload.vpa_deleted || resize->reason == Reason::restoring)) {
    for (const Container& container : pod.pod.containers) {
      judge(given, pod, container, record);
    }
  }
}

std::optional<Time> canary_until(const View& view) {
  std::optional<Time> until;
  const auto wait = [&](Time end) { until = view.now < end ? std::max(until, std::optional(end)) : until; };
  for (const PodView& pod : view.pods) {
    const auto& stored = pod.pod.record.resize;
    const auto& resize = pod.record.resize;
    if (resize && awaits_verdict(pod.pod, *resize, *view.record)) {
      wait(resize->changed + view.settings.canary_wait + verdict_timeout);
    } else if (!resize && stored && stored->phase == Resize::Phase::sent) {
      // Until a write confirms it, a resize that seems lost may only be unseen.
      wait(std::min(view.now + 1s, stored->sent + verdict_timeout));
    }
  }
  return until;
}

}  // namespace snug::planning
