#include <algorithm>
#include <ranges>

#include "model/sizes.h"
#include "updater/rules/rules.h"

/// A kill, a crash loop or lost readiness soon after a decrease makes the size before it a floor.
namespace snug::planning {
namespace {

constexpr Duration harm_watch = 15min;
/// After a restart, a pod that is not Ready may just be starting.
constexpr Duration time_to_start = 5min;

bool killed_since(const Container& container, Time since) {
  const auto killed = [&](const std::optional<Termination>& end) {
    return end && end->oom_killed && end->finished >= since;
  };
  return killed(container.status.terminated) || killed(container.status.last_termination);
}

bool lost_readiness(Pass& pass, const Pod& pod, const Resize& resize) {
  const bool restarted =
      std::ranges::any_of(pod.containers, [&](const Container& each) { return restarted_since(resize, each); });
  return resize.was_ready && !pod.ready && !(restarted && waits_until(pass, pod.ready_changed + time_to_start));
}

/// A kill points at memory; the other signs at whatever was lowered.
Changes harmful(const Candidate& candidate, const Sizes& good, Time since, bool pod_suffers) {
  const Pod& pod = *candidate.pod;
  const bool any_killed =
      std::ranges::any_of(pod.containers, [&](const Container& each) { return killed_since(each, since); });
  Changes decreases = changes_between(pod, good, candidate.spec);
  std::erase_if(decreases, [&](const Change& change) {
    const bool suffers =
        any_killed ? change.resource == Resource::memory && killed_since(*change.container, since) : pod_suffers;
    return !suffers || !exceeds(change.from, change.to);
  });
  return decreases;
}

void set_floors(Pass& pass, Candidate& candidate, std::span<const Change> decreases) {
  for (const Change& change : decreases) {
    const std::string& name = change.container->name;
    if (floor_of(candidate.record.floors, name, pass.now) ==
        highest(floor_of(candidate.record.floors, name, pass.now), change.from)) {
      continue;
    }
    raise_floor(candidate.record.floors, name, change.from, Reason::harm_after_decrease, pass.now);
    candidate.noted = true;
    if (change.resource == Resource::cpu && is_followed(candidate.record, *change.container)) {
      stop_following(pass);
    } else {
      // Requests only: the pod's author can write the size, and the policy bounds requests.
      raise_floor(pass.record.floors, name, {.requests = change.from.requests}, Reason::harm_after_decrease, pass.now);
    }
  }
}

/// The eviction that this pod may be the smaller replacement of.
const PastChange* recent_eviction(const Pass& pass, const Pod& pod) {
  for (const PastChange& change : std::views::reverse(pass.record.changes)) {
    if (change.eviction && pass.now < change.at + harm_watch && pod.created + 1min >= change.at) {
      return &change;
    }
  }
  return nullptr;
}

}  // namespace

void watch_decreases(Resize& resize, const std::optional<Resize>& previous, const Sizes& to, Time now) {
  if (previous && now < previous->watch_until) {
    resize.good = previous->good;
    resize.watch_until = previous->watch_until;
  }
  for (const auto& [name, size] : resize.from) {
    for (const Resource resource : {Resource::cpu, Resource::memory}) {
      if (const Resources had = part_of(size, resource); exceeds(had, size_of(to, name))) {
        resize.good[name] = overlaid(size_of(resize.good, name), had);
        resize.watch_until = Time{};
      }
    }
  }
}

void start_watch(Resize& resize, Time now) {
  if (!resize.good.empty() && resize.watch_until == Time{}) {
    resize.watch_until = now + harm_watch;
  }
}

bool is_failing(const Container& container) {
  const ContainerStatus& status = container.status;
  return status.crash_looping || (status.terminated && status.terminated->oom_killed);
}

void watch_for_harm(Pass& pass, Candidate& candidate) {
  const Pod& pod = *candidate.pod;
  const bool crashing =
      std::ranges::any_of(pod.containers, [](const Container& each) { return each.status.crash_looping; });
  const auto& resize = candidate.record.resize;
  if (resize && resize->phase == Resize::Phase::applied && pass.now < resize->watch_until) {
    const bool suffers = (crashing && resize->was_stable) || lost_readiness(pass, pod, *resize);
    set_floors(pass, candidate, harmful(candidate, resize->good, resize->sent, suffers));
  } else if (const PastChange* eviction = recent_eviction(pass, pod)) {
    set_floors(pass, candidate, harmful(candidate, eviction->from, pod.created, crashing));
  }
}

}  // namespace snug::planning
