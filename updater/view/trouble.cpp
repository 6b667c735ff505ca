#include <algorithm>

#include "model/kill.h"
#include "model/left_alone.h"
#include "model/sizes.h"
#include "updater/view/steps.h"

/// Trouble in a container that has less than its template gives the whole workload the template's size again.
namespace snug::planning {
namespace {

constexpr Duration trouble_lasts = 8 * 24h;
/// So that trouble that goes on costs a write an hour, not one a plan.
constexpr Duration renewed_after = 1h;
constexpr Duration time_to_start = 5min;

/// Each names the values that return: those that it has.
constexpr Resources after_a_kill{.limits = {.memory = 0_B}};
constexpr Resources after_memory_pressure{.requests = {.memory = 0_B}};
constexpr Resources after_a_failure{.requests = {.cpu = 0_m}, .limits = {0_m, 0_B}};

struct Sign {
  Resources returns;
  Resources size;  ///< What the container had at the time.
  Time at;
  std::string text;
};

/// A pod that has not been Ready since its containers started.
bool is_slow_to_start(const Pod& pod, Time now, Remarks& remarks) {
  if (pod.ready || !is_live(pod)) {
    return false;
  }
  std::optional<Time> started;
  Duration allowance = time_to_start;
  for (const Container& container : pod.containers) {
    started = container.kind == ContainerKind::init ? started : std::max(started, container.status.running_since);
    allowance = std::max(allowance, container.startup_allowance);
  }
  return started && pod.ready_changed <= *started && !remarks.waits(now, *started + allowance);
}

/// The size of an older run is no longer known.
const Termination* recent_run(const Container& container, Time now) {
  const Termination* run = last_run(container);
  return run != nullptr && (!container.status.running_since || now < run->finished + stays_up) ? run : nullptr;
}

std::vector<Sign> signs_in(const Member& member, const Container& container, bool slow_to_start, Time now) {
  const Pod& pod = *member.pod;
  std::vector<Sign> signs;
  const Termination* run = recent_run(container, now);
  if (run != nullptr) {
    const Resources size = size_during(*run, pod.record, container);
    switch (cause_of(*run, pod, container, member.node != nullptr ? member.node->memory_pressure_at : std::nullopt)) {
      case Cause::limit:
        signs.push_back({after_a_kill, size, run->finished, "was OOM-killed at its limit"});
        break;
      case Cause::node:
        signs.push_back({after_memory_pressure, size, run->finished, "was OOM-killed by its node"});
        break;
      case Cause::signal:
        signs.push_back({after_a_failure, size, run->finished, how_it_ended(*run)});
        break;
      case Cause::other:
        break;
    }
  }
  if (container.status.evicted_at) {
    signs.push_back({after_memory_pressure, resources_in_force(container), *container.status.evicted_at,
                     "was evicted for memory pressure"});
  }
  const bool crashes = container.status.crash_looping && is_live(pod) && (run == nullptr || !run->oom_killed);
  if (crashes) {
    signs.push_back({after_a_failure, resources_in_force(container), now,
                     (run != nullptr ? how_it_ended(*run) : "exited") + " in a crash loop"});
  } else if (slow_to_start) {
    signs.push_back({after_a_failure, resources_in_force(container), now, "was in a pod that was slow to be Ready"});
  }
  return signs;
}

Trouble extended(Trouble trouble, const Resources& returns, Time until) {
  const auto extend = [&](Time& end, bool named) { end = named && end + renewed_after < until ? until : end; };
  for_each_resource([&]<Unit U>(U) {
    extend(trouble.requests.of<U>(), returns.requests.of<U>().has_value());
    extend(trouble.limits.of<U>(), returns.limits.of<U>().has_value());
  });
  return trouble;
}

}  // namespace

void watch_for_trouble(const Given& given, const Member& member, Record& record, Remarks& remarks) {
  if (given.vpa.mode == UpdateMode::off || !given.vpa.problems.empty()) {
    return;
  }
  const Pod& pod = *member.pod;
  const PodTemplate* pod_template = pod_template_of(member.owners);
  const bool slow_to_start = is_slow_to_start(pod, given.now, remarks);
  for (const Container& container : pod.containers) {
    for (const Sign& sign : signs_in(member, container, slow_to_start, given.now)) {
      const Resources lacking =
          above(template_of(pod, container, pod_template, given.workload.limit_ranges).proven, sign.size);
      const Time until = std::min(sign.at, given.now) + trouble_lasts;
      if (lowest(lowest(lacking, sign.size), sign.returns) == Resources{} || until <= given.now ||
          !is_sized(container, given.vpa, pod_template)) {
        continue;
      }
      Trouble& trouble = record.edit().troubles[container.name];
      if (Trouble longer = extended(trouble, sign.returns, until); longer != trouble) {
        trouble = std::move(longer);
        trouble.sign = sign.text;
      }
    }
  }
}

}  // namespace snug::planning
