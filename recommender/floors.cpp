#include "recommender/floors.h"

#include <algorithm>

#include "recommender/week.h"

namespace snug {
namespace {

using namespace std::chrono_literals;

constexpr Duration longest_start_up = 15min;
constexpr Duration warm_up = 3min;  ///< After readiness, which without a probe comes at once.
constexpr double start_up_margin = 1.15;

/// A boot is too short to show in samples, so the original limit is kept on trust up to this. Probes also kill for
/// causes that no CPU would cure, so their kills raise a limit no further than this or the original.
constexpr Millicores boot_limit = 1_cores;

const Resources& original_of(const Pod& pod, const Container& container) {
  if (const auto found = pod.record.original.find(container.name); found != pod.record.original.end()) {
    return found->second;
  }
  return container.before_boost ? *container.before_boost : container.resources;
}

}  // namespace

bool is_starting(const Pod& pod, const Container& container, Time at) {
  const std::optional<Time>& since = container.status.running_since;
  if (!since || at < *since || at - *since > longest_start_up) {
    return false;
  }
  return !container.status.ready || at <= std::max(*since, pod.ready_changed) + warm_up;
}

bool ended_starting(const Termination& run) { return run.finished - run.started <= warm_up; }

ProbedCpu probed_cpu(const Pod& pod, const Container& container) {
  const Resources& original = original_of(pod, container);
  if (!container.has_liveness_probe || original.limits.cpu <= 0_m) {
    return {};
  }
  return ProbedCpu{.request = original.requests.cpu.value_or(*original.limits.cpu), .limit = *original.limits.cpu};
}

Bytes runtime_floor(const Pod& pod, const Container& container, const ContainerPolicy& policy) {
  if (const auto declared = declared_memory(container.runtime)) {
    return *declared;
  }
  const Resources& original = original_of(pod, container);
  if (!container.runtime.jvm || policy.requests_only || !original.limits.memory) {
    return {};
  }
  // Such a JVM sizes its heap from the limit, which keeps its ratio to the request.
  return original.requests.memory > 0_B ? *original.requests.memory : *original.limits.memory;
}

void add_slow_start(Floors& floors, const Container& container, Time at) {
  if (const auto limit = resources_in_force(container).limits.cpu; limit && floors.probed.limit > 0_m) {
    floors.start_up.cpu.add(std::min(*limit * 2, std::max(floors.probed.limit, boot_limit)), at);
  }
}

Bytes cap_kills(KillCap& cap, const Pod& pod, const Container& container, Bytes hit, Time at) {
  if (at >= cap.until) {
    const Resources& original = original_of(pod, container);
    const Bytes limit = std::max(hit * 4, hit + 1_Gi);
    const bool has_ratio = original.requests.memory > 0_B && original.limits.memory > original.requests.memory;
    cap = {.until = at + 24h,
           .limit = limit,
           .request = has_ratio ? scale_down(limit, original.requests.memory->count(), original.limits.memory->count())
                                : limit};
  }
  return cap.request;
}

void apply_cap(const Floors& floors, Bytes sampled, std::optional<Bytes> published, Time now,
               Estimate<Bytes>& estimate) {
  if (const KillCap& cap = floors.kill_cap; now < cap.until) {
    const Bytes used = std::min(cap.limit, scaled(sampled, start_up_margin));
    const Bytes most = std::max({cap.request, used, floors.runtime, published.value_or(0_B)});
    estimate.target = std::min(estimate.target, most);
    estimate.lower_bound = std::min(estimate.lower_bound, most);
  }
}

void add_kill(Floors& floors, Bytes killed_at, Bytes needed) {
  floors.killed_at = std::max(floors.killed_at, killed_at);
  floors.after_kill = std::max(floors.after_kill, needed);
  floors.kill_hours_left = Week::length;
}

void age(Floors& floors, std::size_t hours) {
  floors.kill_hours_left = std::max<std::int64_t>(floors.kill_hours_left - static_cast<std::int64_t>(hours), 0);
  if (floors.kill_hours_left == 0) {
    floors.killed_at = floors.after_kill = {};
  }
}

void apply_floors(const Floors& floors, bool boots_apart, Estimates& estimates) {
  const Bytes start_up = floors.start_up.memory.value();
  raise_to_floor(estimates.memory, scaled(start_up, start_up_margin), Basis::start_up, start_up);
  raise_to_floor(estimates.memory, floors.runtime, Basis::runtime, floors.runtime);
  raise_to_floor(estimates.memory, floors.after_kill, Basis::kill, floors.killed_at);
  if (floors.probed.limit > 0_m) {
    const Millicores trusted = boots_apart ? 0_m : std::min(floors.probed.limit, boot_limit);
    const Millicores limit = std::max(trusted, floors.start_up.cpu.value());
    const Millicores request = scale_up(limit, floors.probed.request.count(), floors.probed.limit.count());
    raise_to_floor(estimates.cpu, request, Basis::start_up, request);
  }
}

}  // namespace snug
