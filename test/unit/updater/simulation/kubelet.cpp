#include <algorithm>

#include "model/sizes.h"
#include "test/unit/updater/simulation/cluster.h"

/// The delays are those of a real 1.34 kubelet.
namespace snug::simulation {
namespace {

using State = Replica::State;
using Answer = ResizeCondition::Reason;

Bytes limit_of(const Resources& size) { return size.limits.memory.value_or(Bytes::max()); }

bool restarts_for(const Replica& replica, const Setup& setup) {
  const Container& container = replica.container();
  const auto changes = [&](Resource resource) {
    return part_of(replica.allocated, resource) != part_of(resources_in_force(container), resource);
  };
  return (changes(Resource::cpu) && container.restarts_on_resize.cpu) ||
         (changes(Resource::memory) && (container.restarts_on_resize.memory || setup.restarts_unasked));
}

}  // namespace

void Cluster::run_kubelet(Replica& replica) {
  if (replica.state != State::running && due(replica.until)) {
    start(replica);
  }
  if (replica.state == State::running && replica.usage > limit_of(resources_in_force(replica.container())) &&
      due(*replica.container().status.running_since + 5s)) {
    kill(replica);
  }
  judge_resize(replica);
  apply_resize(replica);
  if (replica.state == State::running && !replica.pod->ready && due(replica.until)) {
    Pod& pod = edit(replica);
    pod.ready = pod.containers.front().status.ready = true;
    pod.ready_changed = now;
  }
  replica.uses_budget = replica.uses_budget && !replica.serves();
}

void Cluster::start(Replica& replica) {
  note(replica.pod->uid + " starts");
  Pod& pod = edit(replica);
  ContainerStatus& status = pod.containers.front().status;
  if (replica.state == State::restarting) {
    status.terminated = Termination{.started = *status.running_since, .finished = now};
  }
  status = {.in_force = setup.minor >= 33 ? std::optional(replica.allocated) : std::nullopt,
            .allocated = replica.allocated.requests,
            .restart_count = status.restart_count + (replica.state == State::starting ? 0 : 1),
            .ready = pod.ready && !setup.has_readiness_probe,
            .running_since = now,
            .last_termination = status.terminated};
  if (pod.ready != status.ready) {
    pod.ready = false;
    pod.ready_changed = now;
  }
  pod.phase = Phase::running;
  pod.resize_in_progress.reset();
  replica.state = State::running;
  replica.until = now + (setup.has_readiness_probe ? 10s : 0s);
}

void Cluster::kill(Replica& replica) {
  if (replica.state != State::running || replica.pod->deleting) {
    return;
  }
  note(replica.pod->uid + " is OOM-killed");
  ++tally.kills;
  Pod& pod = edit(replica);
  ContainerStatus& status = pod.containers.front().status;
  replica.crashes = now > *status.running_since + 10min ? 0 : replica.crashes + 1;
  status.terminated = {.oom_killed = true, .exit_code = 137, .started = *status.running_since, .finished = now};
  status.running_since.reset();
  status.crash_looping = replica.crashes > 1;
  pod.ready = status.ready = false;
  pod.ready_changed = now;
  replica.state = State::crashed;
  replica.until = now + std::min<Duration>(5s * (1 << std::min(replica.crashes, 6)), 5min);
}

void Cluster::judge_resize(Replica& replica) {
  const auto pending = replica.pod->resize_pending ? replica.pod->resize_pending->reason : Answer::none;
  const bool is_new = replica.judged != replica.pod->generation;
  const Machine& machine = *replica.machine;
  if ((!is_new && pending != Answer::deferred) || machine.kubelet == Kubelet::silent || !due(replica.patched + 1s)) {
    return;
  }
  const Resources wanted = replica.container().resources;
  const Totals need = total_requests(*replica.pod);
  const Totals room = free_on(machine);
  const Totals has{*replica.allocated.requests.cpu, *replica.allocated.requests.memory};
  Answer answer = Answer::none;
  if (wanted != replica.allocated &&
      (machine.kubelet == Kubelet::infeasible || !covers(machine.node.allocatable, need))) {
    answer = Answer::infeasible;
  } else if (!covers({std::max(room.cpu, 0_m) + has.cpu, std::max(room.memory, 0_B) + has.memory}, need)) {
    answer = Answer::deferred;
  }
  if (!is_new && answer == pending) {
    return;
  }
  Pod& pod = edit(replica);
  replica.judged = pod.generation;
  pod.observed_generation = setup.minor >= 34 ? pod.generation : 0;
  pod.resize_pending.reset();
  if (answer != Answer::none) {
    note(pod.uid + (answer == Answer::deferred ? " is Deferred" : " is Infeasible"));
    tally.deferrals += answer == Answer::deferred ? 1 : 0;
    pod.resize_pending = {.reason = answer, .observed_generation = pod.observed_generation, .since = now};
  } else if (wanted != replica.allocated) {
    replica.allocated = wanted;
    replica.accepted = now;
    pod.containers.front().status.allocated = wanted.requests;
    pod.resize_in_progress = {.observed_generation = pod.observed_generation, .since = now};
  }
}

void Cluster::apply_resize(Replica& replica) {
  if (!replica.pod->resize_in_progress || replica.state == State::restarting) {
    return;
  }
  const bool has_work = replica.state == State::running && replica.allocated != resources_in_force(replica.container());
  if (has_work && replica.machine->kubelet == Kubelet::stuck) {
    return;
  }
  if (has_work && restarts_for(replica, setup)) {
    // The status says nothing of this, and the pod stays Ready.
    note(replica.pod->uid + " goes down for its resize");
    ++tally.restarts;
    if (replica.serves() && !replica.excused) {
      use_budget(replica);
    }
    replica.state = State::restarting;
    replica.until = now + dice_.seconds(6, 27);
  } else if (has_work && replica.usage > limit_of(replica.allocated)) {
    if (replica.pod->resize_in_progress->reason != Answer::error && due(replica.accepted + 20s)) {
      edit(replica).resize_in_progress->reason = Answer::error;
    }
  } else if (!has_work || due(replica.accepted + 2s)) {
    note(replica.pod->uid + " has its size");
    Pod& pod = edit(replica);
    pod.containers.front().status.in_force = replica.allocated;
    pod.resize_in_progress.reset();
    replica.until = replica.state == State::crashed ? std::min(replica.until, now + 5s) : replica.until;
  }
}

}  // namespace snug::simulation
