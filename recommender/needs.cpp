#include "recommender/needs.h"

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

Bytes runtime_need(const Pod& pod, const Container& container, const ContainerPolicy& policy) {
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

void add_slow_start(Needs& needs, const Container& container, Time at) {
  if (const auto limit = resources_in_force(container).limits.cpu; limit && needs.probed.limit > 0_m) {
    needs.start_up.cpu.add(std::min(*limit * 2, std::max(needs.probed.limit, boot_limit)), at);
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

void apply_cap(const Needs& needs, Bytes sampled, std::optional<Bytes> published, Time now, Estimate<Bytes>& estimate) {
  if (const KillCap& cap = needs.kill_cap; now < cap.until) {
    const Bytes used = std::min(cap.limit, scaled(sampled, start_up_margin));
    const Bytes most = std::max({cap.request, used, needs.runtime, published.value_or(0_B)});
    estimate.size = std::min(estimate.size, most);
    estimate.lower_bound = std::min(estimate.lower_bound, most);
  }
}

void add_kill(Needs& needs, Bytes killed_at, Bytes needed) {
  needs.killed_at = std::max(needs.killed_at, killed_at);
  needs.after_kill = std::max(needs.after_kill, needed);
  needs.kill_hours_left = Week::length;
}

void age(Needs& needs, std::size_t hours) {
  needs.kill_hours_left = std::max<std::int64_t>(needs.kill_hours_left - static_cast<std::int64_t>(hours), 0);
  if (needs.kill_hours_left == 0) {
    needs.killed_at = needs.after_kill = {};
  }
}

void apply_needs(const Needs& needs, bool boots_apart, Estimates& estimates) {
  const Bytes start_up = needs.start_up.memory.value();
  raise_to(estimates.memory, scaled(start_up, start_up_margin), Basis::start_up, start_up);
  raise_to(estimates.memory, needs.runtime, Basis::runtime, needs.runtime);
  raise_to(estimates.memory, needs.after_kill, Basis::kill, needs.killed_at);
  if (needs.probed.limit > 0_m) {
    const Millicores trusted = boots_apart ? 0_m : std::min(needs.probed.limit, boot_limit);
    const Millicores limit = std::max(trusted, needs.start_up.cpu.value());
    const Millicores request = scale_up(limit, needs.probed.request.count(), needs.probed.limit.count());
    raise_to(estimates.cpu, request, Basis::start_up, request);
  }
}

}  // namespace snug
