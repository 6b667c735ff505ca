#include "recommender/needs.h"

#include <algorithm>

#include "model/kill.h"
#include "recommender/peaks.h"
#include "recommender/week.h"

namespace snug {
namespace {

using namespace std::chrono_literals;

constexpr double start_up_margin = 1.15;

/// A boot is too short to show in samples, so the template's limit is kept on trust up to this. Probes also kill for
/// causes that no CPU would cure, so their kills raise a limit no further than this or the template's.
constexpr Millicores boot_limit = 1_cores;

/// The CPU target that gives a probed container the limit that it needs to boot.
Millicores target_to_boot(const Needs& needs, bool in_ratio, bool boots_apart) {
  const ProbedCpu& probed = needs.probed;
  const auto by_ratio = [&](Millicores limit) { return scale_up(limit, probed.request.count(), probed.limit.count()); };
  const Millicores asked = needs.start_up.cpu.value();
  if (in_ratio) {
    return by_ratio(std::max(asked, boots_apart ? 0_m : std::min(probed.limit, boot_limit)));
  }
  // The template's limit stays whatever the target. Above it, a limit is at most twice the target.
  return asked > probed.limit ? std::max(by_ratio(asked), scale_up(asked, 1, 2)) : 0_m;
}

}  // namespace

bool ended_starting(const Termination& run) { return run.finished - run.started <= warm_up_time; }

ProbedCpu probed_cpu(const Container& container, const Template& origin) {
  const auto& [requests, limits] = origin.size;
  if (!container.has_liveness_probe || limits.cpu <= 0_m) {
    return {};
  }
  return ProbedCpu{.request = requests.cpu.value_or(*limits.cpu), .limit = *limits.cpu};
}

Bytes runtime_need(const Container& container, const Template& origin, bool in_ratio) {
  if (const auto declared = declared_memory(container.runtime)) {
    return *declared;
  }
  const auto& [requests, limits] = origin.size;
  if (!container.runtime.jvm || !in_ratio || !limits.memory) {
    return {};
  }
  // Such a JVM sizes its heap from the limit.
  return requests.memory > 0_B ? *requests.memory : *limits.memory;
}

void add_slow_start(Needs& needs, std::optional<Millicores> limit, Time at) {
  if (limit && needs.probed.limit > 0_m) {
    needs.start_up.cpu.add(std::min(*limit * 2, std::max(needs.probed.limit, boot_limit)), at);
  }
}

void cap_kills(KillCap& cap, const Template& origin, Bytes hit, Time at) {
  if (at < cap.until) {
    return;
  }
  const auto& [requests, limits] = origin.size;
  const Bytes limit = leak_cap(hit, origin.proven.limits.memory);
  const bool has_ratio = requests.memory > 0_B && limits.memory > requests.memory;
  cap = {.until = at + 24h,
         .limit = limit,
         .request = has_ratio ? scale_down(limit, requests.memory->count(), limits.memory->count()) : limit};
}

void apply_cap(const Needs& needs, bool in_ratio, Bytes sampled, std::optional<Bytes> published, Time now,
               Estimate<Bytes>& estimate) {
  if (const KillCap& cap = needs.kill_cap; now < cap.until) {
    const Bytes used = std::min(cap.limit, scaled(sampled, start_up_margin));
    lower_to(estimate, std::max({most_under(cap, in_ratio), used, needs.runtime, published.value_or(0_B)}));
  }
}

void bump_once(const Needs& needs, Bytes peak, Estimate<Bytes>& estimate) {
  if (needs.killed_at > 0_B && peak <= needs.after_kill) {
    lower_to(estimate, peak > needs.killed_at ? scale_down(peak, 6, 5) : peak);
  }
}

/// A replica that has not been raised yet is killed at an older limit, which takes nothing back.
void call_for(KillLimit& kill_limit, Bytes limit, Time at) {
  kill_limit = {.limit = at < kill_limit.until ? std::max(limit, kill_limit.limit) : limit,
                .until = std::max(kill_limit.until, at + Peaks::length)};
}

void add_kill(Needs& needs, Bytes killed_at, Bytes needed) {
  needs.killed_at = std::max(needs.killed_at, killed_at);
  needs.after_kill = std::max(needs.after_kill, needed);
  needs.kill_hours_left = Week::length;
}

void merge(Needs& needs, const Needs& other, Time now) {
  for_each_resource([&]<Unit U>(U) {
    StartUpPeak<U>& own = needs.start_up.of<U>();
    const StartUpPeak<U>& theirs = other.start_up.of<U>();
    own = {std::max(own.latest, theirs.latest), std::max(own.earlier, theirs.earlier),
           std::max(own.since, theirs.since)};
  });
  needs.killed_at = std::max(needs.killed_at, other.killed_at);
  needs.after_kill = std::max(needs.after_kill, other.after_kill);
  needs.kill_hours_left = std::max(needs.kill_hours_left, other.kill_hours_left);
  needs.kill_cap = std::ranges::max(needs.kill_cap, other.kill_cap, {}, &KillCap::until);
  const KillLimit earlier = std::ranges::min(other.kill_limit, needs.kill_limit, {}, &KillLimit::until);
  const KillLimit later = other.kill_limit.until > needs.kill_limit.until ? other.kill_limit : needs.kill_limit;
  needs.kill_limit = {.limit = now < earlier.until ? std::max(earlier.limit, later.limit) : later.limit,
                      .until = later.until};
}

void age(Needs& needs, std::size_t hours) {
  needs.kill_hours_left = std::max<std::int64_t>(needs.kill_hours_left - static_cast<std::int64_t>(hours), 0);
  if (needs.kill_hours_left == 0) {
    needs.killed_at = needs.after_kill = {};
  }
}

Bytes memory_to_start(const Needs& needs) {
  return std::max(scaled(needs.start_up.memory.value(), start_up_margin), needs.runtime);
}

void apply_needs(const Needs& needs, bool cpu_in_ratio, bool boots_apart, Estimates& estimates) {
  const Bytes start_up = needs.start_up.memory.value();
  raise_to(estimates.memory, scaled(start_up, start_up_margin), Basis::start_up, start_up);
  raise_to(estimates.memory, needs.runtime, Basis::runtime, needs.runtime);
  raise_to(estimates.memory, needs.after_kill, Basis::kill, needs.killed_at);
  if (needs.probed.limit > 0_m) {
    const Millicores request = target_to_boot(needs, cpu_in_ratio, boots_apart);
    raise_to(estimates.cpu, request, Basis::start_up, request);
  }
}

}  // namespace snug
