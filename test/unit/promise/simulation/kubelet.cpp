#include <fmt/format.h>

#include <algorithm>

#include "model/quantity.h"
#include "model/sizes.h"
#include "test/unit/promise/simulation/cluster.h"

/// The kubelet and the kernel. Here only a limit hurts; pressure.cpp has the node's own shortage.
namespace snug::promise {
namespace {

using State = Process::State;

constexpr int by_sigkill = 137;
constexpr int by_sigterm = 143;
constexpr int backoff_limit = 2;
constexpr Duration time_to_start_up_peak = 3s;

template <Unit U>
bool is_over(U need, const Resources& size) {
  return need > size.limits.of<U>().value_or(U::max());
}

/// A long crash loop is tried once an hour, since until then nothing changes that it depends on.
Time next_start(int crashes, Time now) {
  constexpr int quick_tries = 4;
  return crashes <= quick_tries ? now + 5s * (1 << crashes) : hour_of(now) + 1h;
}

}  // namespace

Activity Cluster::activity_of(const Replica& replica, std::size_t container) const {
  return {*replica.set->release, container, replica.set->began, *replica.pod.containers[container].status.running_since,
          owner.replicas.value_or(scenario.replicas)};
}

std::optional<UsageSample> Cluster::sample(const Replica& replica, std::size_t container) const {
  const ContainerStatus& status = replica.pod.containers[container].status;
  if (!replica.live() || replica.processes[container].state != State::running) {
    return std::nullopt;
  }
  const Totals use = use_of(scenario, activity_of(replica, container), status.in_force->limits, now);
  return UsageSample{.at = now, .used = {use.cpu, use.memory}};
}

void Cluster::hurt(const Harm& harm) {
  if (harm.cause == Harm::Cause::size) {
    tell([] { return std::string("  which the template's size would have prevented"); });
  }
  harms.push_back(harm);
}

void Cluster::run_kubelet(Replica& replica) {
  if (replica.resize_due && due(*replica.resize_due)) {
    apply_resize(replica);
  }
  for (std::size_t i = 0; i < replica.processes.size() && replica.live(); ++i) {
    const Process& process = replica.processes[i];
    if (process.state == State::waiting && due(process.starts)) {
      start(replica, i);
    }
    if (process.state == State::starting) {
      boot(replica, i);
    }
    if (process.state == State::running) {
      meet(replica, i, need_of(scenario, activity_of(replica, i), now));
    }
    if (scenario.cron_job && process.state == State::running) {
      due(loads_data_at(*scenario.cron_job, activity_of(replica, i).since));
    }
  }
  const bool ready = replica.live() && std::ranges::all_of(replica.pod.containers,
                                                           [](const Container& each) { return each.status.ready; });
  if (ready != replica.pod.ready) {
    edit(replica).ready = ready;
    replica.pod.ready_changed = now;
  }
  const auto is_done = [&](const Container& each) {
    return due(*each.status.running_since + scenario.cron_job->run_time);
  };
  if (scenario.cron_job && ready && std::ranges::all_of(replica.pod.containers, is_done)) {
    finish(replica, Phase::succeeded);
  }
}

/// The kubelet counts what it has allocated to the others.
bool Cluster::has_room_for_resize(const Replica& replica) const {
  Totals total = tenants_.at(std::stoi(replica.pod.node));
  for (const Replica& each : replicas) {
    for (std::size_t i = 0; each.pod.node == replica.pod.node && !each.finished() && i < each.processes.size(); ++i) {
      const Container& container = each.pod.containers[i];
      const Amounts& requests = (&each == &replica ? container.resources : resources_in_force(container)).requests;
      total = {total.cpu + *requests.cpu, total.memory + *requests.memory};
    }
  }
  return covers(scenario.fleet.node, total);
}

/// A Guaranteed pod's request has to rise with a limit that a kill called for.
bool Cluster::grows_beyond_kills(const Replica& replica) const {
  for (std::size_t i = 0; i < replica.processes.size(); ++i) {
    const Container& container = replica.pod.containers[i];
    Resources allowed{.requests = resources_in_force(container).requests};
    if (killed_at[i] > 0_B && qos_of(replica.pod) == Qos::guaranteed) {
      allowed.requests.memory = std::max(*allowed.requests.memory, called_for(killed_at[i]));
    }
    if (exceeds(container.resources, allowed)) {
      return true;
    }
  }
  return false;
}

void Cluster::apply_resize(Replica& replica) {
  Pod& pod = edit(replica);
  replica.resize_due.reset();
  replica.going_down = refused_ = false;
  pod.observed_generation = pod.generation;
  pod.resize_pending.reset();
  Resources total;
  for (const Container& container : pod.containers) {
    total = sum(total, container.resources);
  }
  const Node& node = *node_of(replica);
  if (total.requests.cpu > node.allocatable.cpu || total.requests.memory > node.allocatable.memory) {
    tell([&] { return pod.key.name + "'s resize is Infeasible"; });
    pod.resize_pending = {ResizeCondition::Reason::infeasible, pod.generation, now};
    return;
  }
  if (!has_room_for_resize(replica)) {
    tell([&] { return pod.key.name + "'s resize is Deferred"; });
    pod.resize_pending = {ResizeCondition::Reason::deferred, pod.generation, now};
    // Behind a feature gate, the scheduler preempts for such a resize.
    if (pod.priority > 0 && grows_beyond_kills(replica)) {
      hurt({Harm::Kind::preempts, now, now, Harm::Cause::size});
    }
    return;
  }
  for (std::size_t i = 0; i < pod.containers.size(); ++i) {
    Container& container = pod.containers[i];
    Process& process = replica.processes[i];
    const Resources had = container.status.in_force.value_or(container.resources);
    const auto restarts_for = [&](Resource resource) {
      return of(container.restarts_on_resize, resource) &&
             part_of(had, resource) != part_of(container.resources, resource);
    };
    if (process.state != State::waiting && (restarts_for(Resource::cpu) || restarts_for(Resource::memory))) {
      ++tally.restarts;
      end_run(replica, i, by_sigterm);
    }
    if (container.status.in_force && had != container.resources) {
      container.status.in_force = container.resources;
      container.status.allocated = container.resources.requests;
      process.starts = std::min(process.starts, now + 5s);
      process.throttled_in = {};
    }
  }
}

void Cluster::start(Replica& replica, std::size_t container) {
  Pod& pod = edit(replica);
  ContainerStatus& status = pod.containers[container].status;
  const Resources size = status.in_force.value_or(pod.containers[container].resources);
  status = {.in_force = size,
            .allocated = size.requests,
            .restart_count = status.restart_count + (status.terminated ? 1 : 0),
            .running_since = now,
            .last_termination = status.terminated};
  pod.phase = Phase::running;
  replica.processes[container].state = State::starting;
}

void Cluster::boot(Replica& replica, std::size_t container) {
  const Program& program = scenario.programs[container];
  ContainerStatus& status = replica.pod.containers[container].status;
  const Time since = *status.running_since;
  const Resources original = template_size_of(replica, container);
  const Duration needed = time_to_start(program, status.in_force->limits.cpu);
  const Duration allowed = program.container.has_liveness_probe ? program.container.startup_allowance : needed;
  if (is_over(program.start_up_memory, *status.in_force)) {
    if (due(since + time_to_start_up_peak)) {
      kill(replica, container, true, !is_over(program.start_up_memory, original));
    }
  } else if (needed > allowed) {
    if (due(since + allowed)) {
      kill(replica, container, false, time_to_start(program, original.limits.cpu) <= allowed);
    }
  } else if (due(since + needed)) {
    edit(replica);
    status.ready = true;
    replica.processes[container].state = State::running;
  }
}

void Cluster::meet(Replica& replica, std::size_t container, const Totals& need) {
  const Container& spec = replica.pod.containers[container];
  const Resources& size = *spec.status.in_force;
  Process& process = replica.processes[container];
  if (is_over(need.cpu, size) && std::exchange(process.throttled_in, hour_) != hour_) {
    tell([&] {
      return fmt::format("{} {} is throttled: it needs {}", replica.pod.key.name, spec.name, to_string(need.cpu));
    });
    hurt({Harm::Kind::throttled, scenario.cron_job ? replica.set->began : hour_, now,
          size_if(!is_over(need.cpu, template_size_of(replica, container)))});
  }
  if (is_over(need.memory, size)) {
    tell([&] { return fmt::format("{} {} needs {}Mi", replica.pod.key.name, spec.name, need.memory.count() >> 20); });
    kill(replica, container, true, !is_over(need.memory, template_size_of(replica, container)));
  }
}

void Cluster::strike_spikes() {
  for (; spiked_ < scenario.spikes.size() && due(scenario.spikes[spiked_].at); ++spiked_) {
    const Spike& spike = scenario.spikes[spiked_];
    tell([&] { return "a spike in " + scenario.programs[spike.container].container.name; });
    for (Replica& replica : replicas) {
      if (replica.live() && replica.processes[spike.container].state == State::running) {
        replica.processes[spike.container].throttled_in = {};
        meet(replica, spike.container, spike.need);
      }
    }
  }
}

void Cluster::kill(Replica& replica, std::size_t container, bool for_memory, bool by_size) {
  Container& spec = replica.pod.containers[container];
  Process& process = replica.processes[container];
  const Time since = *spec.status.running_since;
  tell([&] {
    return fmt::format("{} {} is killed {}", replica.pod.key.name, spec.name,
                       for_memory ? "at " + to_string(*spec.status.in_force->limits.memory) : "by its probe");
  });
  const Time began = scenario.programs[container].leak > 0_B ? since : hour_;
  hurt({Harm::Kind::killed, scenario.cron_job ? replica.set->began : began, now, size_if(by_size)});
  ++(for_memory ? tally.oom_kills : tally.probe_kills);
  if (for_memory) {
    killed_at[container] = std::max(killed_at[container], *spec.status.in_force->limits.memory);
  }
  end_run(replica, container, by_sigkill);
  spec.status.terminated->oom_killed = for_memory;
  process.crashes = now > since + 10min ? 0 : process.crashes + 1;
  process.starts = next_start(process.crashes, now);
  due(process.starts);
  spec.status.crash_looping = replica.pod.restarts_containers && process.crashes > 1;
  if (scenario.cron_job && (++replica.set->failures > backoff_limit || !replica.pod.restarts_containers)) {
    finish(replica, Phase::failed);
  }
}

void Cluster::end_run(Replica& replica, std::size_t container, int exit_code) {
  ContainerStatus& status = edit(replica).containers[container].status;
  status.terminated = {.exit_code = exit_code, .started = *status.running_since, .finished = now};
  status.running_since.reset();
  status.ready = false;
  replica.processes[container].state = State::waiting;
  replica.processes[container].starts = now + 1s;
}

void Cluster::finish(Replica& replica, Phase phase) {
  const bool succeeded = phase == Phase::succeeded;
  for (std::size_t i = 0; i < replica.processes.size(); ++i) {
    if (replica.processes[i].state != State::waiting) {
      end_run(replica, i, succeeded ? 0 : 1);
    }
  }
  edit(replica).phase = phase;
  replica.pod.ready = refused_ = false;
  PodSet& job = *replica.set;
  job.wanted = job.failures > backoff_limit ? 0 : job.wanted - (succeeded ? 1 : 0);
  job.owner.finished = job.wanted == 0;
  tally.finished_jobs += succeeded && job.owner.finished ? 1 : 0;
  tell([&] { return replica.pod.key.name + (succeeded ? " succeeds" : " fails"); });
}

}  // namespace snug::promise
