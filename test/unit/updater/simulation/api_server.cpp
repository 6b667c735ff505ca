#include <algorithm>

#include "model/quantity.h"
#include "model/sizes.h"
#include "test/unit/updater/simulation/cluster.h"

namespace snug::simulation {
namespace {

using Status = Reply::Status;

template <class T>
T& new_version(std::shared_ptr<const T>& object, std::int64_t version) {
  auto copy = std::make_shared<T>(*object);
  copy->resource_version = std::to_string(version);
  object = copy;
  return *copy;
}

}  // namespace

Pod& Cluster::edit(Replica& replica) { return new_version(replica.pod, ++version); }
Pdb& Cluster::edit_pdb() { return new_version(pdb, ++version); }
Vpa& Cluster::edit_vpa() { return new_version(vpa, ++version); }

Reply Cluster::serve(const Call& call, bool expects_restart) {
  Replica* replica = find(call.uid);
  if (call.kind == Call::Kind::update_pdb) {
    return serve_pdb(call, replica);
  }
  if (replica == nullptr) {
    return {.status = Status::not_found};
  }
  if (call.kind == Call::Kind::evict) {
    const Status status = evict(*replica);
    tally.evictions += status == Status::ok ? 1 : 0;
    last_change = now;
    return {.status = status, .message = status == Status::ok ? "" : "it would violate the pod's disruption budget"};
  }
  if (call.resource_version != replica->pod->resource_version) {
    return {.status = Status::conflict};
  }
  if (call.kind == Call::Kind::resize) {
    return serve_resize(call, *replica, expects_restart);
  }
  if (call.record != replica->pod->record) {
    edit(*replica).record = call.record;
  }
  return {.pod = replica->pod.get()};
}

Reply Cluster::serve_resize(const Call& call, Replica& replica, bool expects_restart) {
  static Pod answer;
  answer = with_sizes(*replica.pod, overlaid(sizes_of(*replica.pod), call.sizes));
  const Container& has = replica.container();
  const Resources gets = answer.containers.front().resources;
  if (setup.minor < 33) {
    return {.status = Status::not_found, .message = "the server could not find the requested resource"};
  }
  if (qos_of(answer) != qos_of(*replica.pod)) {
    return {.status = Status::invalid, .message = "Pod QOS Class may not change as a result of resizing"};
  }
  if (setup.minor == 33 && gets.limits.memory < has.resources.limits.memory && !has.restarts_on_resize.memory) {
    return {.status = Status::invalid, .message = "memory limits cannot be decreased"};
  }
  if (call.dry_run) {
    return {.pod = &answer};
  }
  const auto& last = has.status.last_termination;
  const bool down_anyway = !replica.pod->ready || (last && last->oom_killed && now < *has.status.running_since + 2min);
  // A resize that has yet to strike keeps the standing that it was sent with.
  const bool earlier_excuse = replica.excused && has.resources != resources_in_force(has);
  replica.excused = down_anyway || earlier_excuse || (setup.restarts_unasked && !expects_restart);
  resize(replica, gets);
  ++tally.resizes;
  last_change = now;
  return {.pod = replica.pod.get()};
}

void Cluster::resize(Replica& replica, const Resources& size) {
  note(replica.pod->uid + " is patched to " + to_string(size));
  Pod& pod = edit(replica);
  pod.containers.front().resources = size;
  ++pod.generation;
  replica.patched = now;
}

Reply Cluster::serve_pdb(const Call& call, Replica* replica) {
  const PdbEntry& entry = call.pdb_entry;
  if (entry.resource_version != pdb->resource_version) {
    return {.status = Status::conflict};
  }
  note(call.uid + (entry.stamp ? " is reserved" : " is released"));
  Pdb& status = edit_pdb();
  status.disruptions_allowed = entry.disruptions_allowed;
  if (!entry.stamp) {
    status.disrupted_pods.erase(call.pod.name);
    return {};
  }
  if (status.disrupted_pods.insert_or_assign(call.pod.name, *entry.stamp).second && replica != nullptr) {
    replica->reserved_since = now;
  }
  if (replica != nullptr && now > replica->reserved_since.value_or(now) + 1h) {
    throw Violation("a reservation is held for over an hour");
  }
  return {};
}

Reply::Status Cluster::evict(Replica& replica) {
  const Pod& pod = *replica.pod;
  if (pod.deleting) {
    return Status::ok;
  }
  const bool is_free = !pdb || pod.phase == Phase::pending ||
                       (!pod.ready && pdb->desired_healthy > 0 && pdb->current_healthy >= pdb->desired_healthy);
  if (!is_free) {
    if (pdb->disruptions_allowed <= 0) {
      return Status::throttled;
    }
    Pdb& status = edit_pdb();
    --status.disruptions_allowed;
    status.disrupted_pods[pod.key.name] = now;
  }
  note(pod.uid + " is evicted");
  if (replica.serves()) {
    use_budget(replica);
  }
  evicted_and_unreplaced_ += std::exchange(replica.uses_budget, false) ? 1 : 0;
  edit(replica).deleting = true;
  replica.until = now + dice_.seconds(1, 10);
  return Status::ok;
}

void Cluster::use_budget(Replica& replica) {
  replica.uses_budget = true;
  const auto down = std::ranges::count(replicas, true, &Replica::uses_budget) + evicted_and_unreplaced_;
  if (setup.max_unavailable && down > *setup.max_unavailable) {
    throw Violation("the PDB is exceeded");
  }
  if (!setup.max_unavailable && down > std::max(static_cast<int>(setup.replicas * setup.tolerance), 1)) {
    throw Violation("the eviction tolerance is exceeded");
  }
}

}  // namespace snug::simulation
