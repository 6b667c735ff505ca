#include <fmt/format.h>

#include <algorithm>

#include "test/unit/promise/simulation/cluster.h"

/// A node that runs out of memory, and the kubelet's evictions.
///
/// On a packed node, neighbours request all the memory that the workload does not. They peak together with it, and then
/// use all that they request, which is the worst that well-behaved neighbours can do. So in a busy hour the node runs
/// out as soon as the workload's pods there need more than they request. The neighbours make way for its resizes and
/// new pods. Page cache is reclaimed first, and a spike is over before the kubelet looks.
namespace snug::promise {
namespace {

constexpr int busy_load = 90;
constexpr Duration pressure_reported_for = 5min;
constexpr std::ptrdiff_t hours_remembered = 8L * 24 - 2;

std::ptrdiff_t hour_index(Time at) { return (at - day_one + longest_past) / 1h; }

}  // namespace

void Cluster::note_seen(std::size_t container, Bytes used, Time at) {
  if (scenario.fleet.packed) {
    std::vector<Bytes>& hours = seen_[container];
    hours.resize(std::max(std::ssize(hours), hour_index(at) + 1));
    hours[hour_index(at)] = std::max(hours[hour_index(at)], used);
  }
}

/// The present hour's samples may not have reached a recommendation yet.
Bytes Cluster::highest_seen(std::size_t container) const {
  const std::vector<Bytes>& hours = seen_[container];
  Bytes highest;
  for (auto hour = std::max(hour_index(now) - hours_remembered, 0L);
       hour < std::min(hour_index(now), std::ssize(hours)); ++hour) {
    highest = std::max(highest, hours[hour]);
  }
  return highest;
}

Bytes Cluster::memory_needed(const Replica& replica, std::size_t container) const {
  return replica.processes[container].state == Process::State::running
             ? need_of(scenario, activity_of(replica, container), now).memory
             : 0_B;
}

Bytes Cluster::need_above_request(const Replica& replica, Sized sized) const {
  Bytes above;
  for (std::size_t i = 0; i < replica.processes.size(); ++i) {
    const Resources size =
        sized == Sized::as_template ? template_size_of(replica, i) : resources_in_force(replica.pod.containers[i]);
    above += memory_needed(replica, i) - *size.requests.memory;
  }
  return above;
}

/// A replacement that is evicted in its turn would tell nothing new, so a node runs out at most once an hour.
void Cluster::relieve_pressure(Node& node) {
  if (node.memory_pressure && due(*node.memory_pressure_at + pressure_reported_for)) {
    node.memory_pressure = false;
    ++version;
  }
  if (scenario.loads.at(hour_index(now)) < busy_load || node.memory_pressure_at >= hour_) {
    return;
  }
  std::vector<std::pair<Bytes, Replica*>> pods;
  Bytes lacking;
  Bytes lacking_as_template;
  for (Replica& replica : replicas) {
    if (replica.live() && replica.pod.node == node.name) {
      lacking += pods.emplace_back(need_above_request(replica, Sized::as_it_is), &replica).first;
      lacking_as_template += need_above_request(replica, Sized::as_template);
    }
  }
  // As the kubelet has it, the pod that is furthest above its request goes first.
  std::ranges::sort(pods, std::greater(), [](const auto& each) { return std::pair(each.first, each.second->pod.uid); });
  for (const auto& [above, replica] : pods) {
    if (lacking <= 0_B) {
      return;
    }
    node.memory_pressure = true;
    node.memory_pressure_at = now;
    due(now + pressure_reported_for);
    lacking -= above + requests_of(*replica, Sized::as_it_is).memory;
    evict_for_memory(*replica, lacking_as_template <= 0_B || need_above_request(*replica, Sized::as_template) <= 0_B);
  }
}

void Cluster::evict_for_memory(Replica& replica, bool template_suffices) {
  bool foreseeable = true;
  Time since = scenario.cron_job ? replica.set->began : hour_;
  for (std::size_t i = 0; i < replica.processes.size(); ++i) {
    Container& container = replica.pod.containers[i];
    const Bytes needed = memory_needed(replica, i);
    const Bytes request = *resources_in_force(container).requests.memory;
    // A leak that is within its own request still takes the room that the pod's other containers lived on.
    if (scenario.programs[i].leak > 0_B && needed > 0_B) {
      since = std::min(since, *container.status.running_since);
    }
    if (needed <= request) {
      continue;
    }
    tell([&] {
      return fmt::format("{} is evicted for memory: {} needs {}Mi", replica.pod.key.name, container.name,
                         needed.count() >> 20);
    });
    container.status.evicted_at = now;
    replica.processes[i].evicted_using = needed;
    foreseeable = foreseeable && needed <= replica.processes[i].seen_when_lowered;
    if (request < template_size_of(replica, i).requests.memory) {
      evicted_below_template[i] = evicted_below_template[i].value_or(now);
    }
  }
  using Cause = Harm::Cause;
  hurt({Harm::Kind::evicted, since, now,
        !template_suffices ? Cause::need
        : foreseeable      ? Cause::size
                           : Cause::new_peak});
  ++tally.evictions_for_memory;
  replica.set->failures += scenario.cron_job ? 1 : 0;
  // The garbage collector, or a person, soon removes the failed pod.
  remove(replica);
  finish(replica, Phase::failed);
}

}  // namespace snug::promise
