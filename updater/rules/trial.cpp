#include <algorithm>
#include <array>

#include "model/sizes.h"
#include "updater/rules/rules.h"

/// `NotRequired` is no guarantee, so the first resize of each resource of each container goes to one pod.
namespace snug::planning {
namespace {

constexpr Duration verdict_timeout = 2min;
/// A process that exits because its limit changed does so a moment after the kubelet reports success.
constexpr Duration verdict_delay = 3s;
constexpr Duration restart_counts_for = 30s;

constexpr std::array resources{Resource::cpu, Resource::memory};

bool changed(const Resize& resize, const Container& container, Resource resource) {
  return part_of(size_of(resize.from, container.name), resource) != part_of(container.resources, resource);
}

bool tries(const Resize& resize, const Container& container, Resource resource, const WorkloadRecord& record) {
  return resize.phase != Resize::Phase::withdrawn && !resize.restarts &&
         resize.restart_counts.contains(container.name) &&
         verdict_on(record, container.name, resource) == Verdict::untried && changed(resize, container, resource);
}

bool was_oom_killed(const Container& container) {
  const auto& last = container.status.terminated ? container.status.terminated : container.status.last_termination;
  return last && last->oom_killed;
}

/// If the resize changed both resources and one of them has been shown to be free, it was the other.
void blame(Pass& pass, const Resize& resize, const Container& container) {
  const auto is_suspect = [&](Resource each, Verdict verdict) {
    return changed(resize, container, each) && verdict_on(pass.record, container.name, each) == verdict;
  };
  const auto any = [&](Verdict verdict) {
    return std::ranges::any_of(resources, [&](Resource each) { return is_suspect(each, verdict); });
  };
  if (any(Verdict::restarts)) {
    return;
  }
  const Verdict suspect = any(Verdict::untried) ? Verdict::untried : Verdict::free;
  for (const Resource resource : resources) {
    if (is_suspect(resource, suspect)) {
      of(pass.record.verdicts[container.name], resource) = Verdict::restarts;
    }
  }
}

void judge(Pass& pass, Candidate& candidate, const Container& container) {
  Resize& resize = *candidate.record.resize;
  if (restarted_since(resize, container)) {
    if (resize.was_stable && !was_oom_killed(container) && pass.now <= resize.changed + restart_counts_for) {
      blame(pass, resize, container);
      resize.restarts = candidate.noted = true;
    }
    return;
  }
  for (const Resource resource : resources) {
    if (tries(resize, container, resource, pass.record) && container.status.running_since &&
        !waits_until(pass, resize.changed + verdict_delay)) {
      of(pass.record.verdicts[container.name], resource) = Verdict::free;
    }
  }
}

}  // namespace

bool restarted_since(const Resize& resize, const Container& container) {
  const int* before = find_in(resize.restart_counts, container.name);
  return before != nullptr && container.status.restart_count > *before;
}

bool awaits_verdict(const Pod& pod, const Resize& resize, const WorkloadRecord& record) {
  return std::ranges::any_of(pod.containers, [&](const Container& container) {
    return std::ranges::any_of(resources, [&](Resource each) { return tries(resize, container, each, record); });
  });
}

void judge_trial(Pass& pass, Candidate& candidate) {
  const auto& resize = candidate.record.resize;
  if (resize && resize->phase == Resize::Phase::applied && !resize->restarts) {
    for (const Container& container : candidate.pod->containers) {
      judge(pass, candidate, container);
    }
  }
}

void find_trial_under_way(Pass& pass) {
  for (const Candidate& candidate : pass.candidates) {
    // The stored record counts too: until a write confirms it, a resize that seems lost may only be unseen.
    const auto& stored = candidate.pod->record.resize;
    const auto& resize = candidate.record.resize;
    if (resize && awaits_verdict(*candidate.pod, *resize, pass.record) && pass.now < resize->sent + verdict_timeout) {
      pass.trial_until = std::max<std::optional<Time>>(pass.trial_until, resize->sent + verdict_timeout);
    } else if (!resize && stored && stored->phase == Resize::Phase::sent && pass.now < stored->sent + verdict_timeout) {
      pass.trial_until = std::max<std::optional<Time>>(pass.trial_until, pass.now + 1s);
    }
  }
}

bool trial_holds_back(Pass& pass, const Change& change) {
  return verdict_on(pass.record, change.container->name, change.resource) == Verdict::untried && pass.trial_until &&
         waits_until(pass, *pass.trial_until);
}

void start_trial(Pass& pass, std::span<const Change> changes) {
  if (std::ranges::any_of(changes, [&](const Change& change) {
        return change.container->status.running_since &&
               verdict_on(pass.record, change.container->name, change.resource) == Verdict::untried;
      })) {
    pass.trial_until = pass.now + verdict_timeout;
  }
}

}  // namespace snug::planning
