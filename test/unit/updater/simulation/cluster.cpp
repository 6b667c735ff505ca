#include "test/unit/updater/simulation/cluster.h"

#include <algorithm>

#include "model/new_pod.h"
#include "model/quantity.h"
#include "updater/workload.h"

namespace snug::simulation {
namespace {

constexpr Time first_midnight = std::chrono::sys_days(std::chrono::year(2026) / std::chrono::March / 2);

bool is_live(const Replica& replica) { return !replica.pod->deleting; }

}  // namespace

Cluster::Cluster(const Setup& wanted, Dice& dice)
    : setup(wanted), now(first_midnight), wake(now), dice_(dice), deployment_{.self = {"apps", "Deployment", "web"}} {
  for (const char* name : {"node-1", "node-2", "node-3"}) {
    machines.push_back({.node = {.name = name, .kubelet_minor = setup.minor, .allocatable = {8_cores, 16_Gi}}});
  }
  vpa = std::make_shared<Vpa>(Vpa{.key = {"shop", "web"}, .target_ref = deployment_.self, .mode = setup.mode});
  if (setup.max_unavailable) {
    pdb = std::make_shared<Pdb>(Pdb{.key = {"shop", "web"},
                                    .selector = Selector{},
                                    .status_current = true,
                                    .desired_healthy = std::max(setup.replicas - *setup.max_unavailable, 0)});
  }
  deployment_.replicas = setup.replicas;
  roll_out();
}

bool Cluster::due(Time at) {
  wake = at > now ? std::min(wake, at) : wake;
  return at <= now;
}

void Cluster::step() {
  const std::int64_t before = version;
  // The disruption controller comes first, so it is always a step behind.
  keep_pdb_status();
  const auto is_gone = [&](const Replica& each) { return each.pod->deleting && due(each.until); };
  version += static_cast<std::int64_t>(std::erase_if(replicas, is_gone));
  keep_replicas();
  for (Replica& replica : replicas) {
    if (is_live(replica)) {
      replica.machine == nullptr ? schedule(replica) : run_kubelet(replica);
      due(replica.until);
    }
  }
  if (version != before) {
    due(now + 1s);
  }
}

void Cluster::roll_out() {
  note("a rollout begins");
  revision_ = "web-" + std::to_string(replica_sets_.size());
  deployment_.pod_template = {.containers = {{setup.container.name, setup.container.resources}},
                              .fingerprint = revision_};
  replica_sets_[revision_] = {.self = {"apps", "ReplicaSet", revision_},
                              .owner = deployment_.self,
                              .replicas = setup.replicas,
                              .pod_template = deployment_.pod_template};
  ++version;
}

/// A rollout replaces one pod at a time, with no surge, and as in Kubernetes it asks no PDB.
void Cluster::keep_replicas() {
  while (std::ranges::count_if(replicas, is_live) < setup.replicas) {
    create_pod();
  }
  const auto old =
      std::ranges::find_if(replicas, [&](const Replica& each) { return each.pod->owner->name != revision_; });
  if (old != replicas.end() &&
      std::ranges::all_of(replicas, [](const Replica& each) { return each.pod->ready && is_live(each); })) {
    edit(*old).deleting = true;
    old->until = now + 2s;
    old->uses_budget = false;
  }
}

void Cluster::create_pod() {
  const std::string name = "pod-" + std::to_string(++created_);
  Pod pod{.key = {"shop", name},
          .uid = name,
          .resource_version = std::to_string(++version),
          .generation = 1,
          .labels = {{"pod-template-hash", revision_}},
          .owner = replica_sets_[revision_].self,
          .created = now,
          .containers = {setup.container}};
  if (admission_sizes_pods) {
    const VpaSettings settings = settings_of(*vpa);
    const Pod arrived = as_arrived(pod, {});
    // Others may take the room that admission saw, so here it sees none of it.
    Surroundings surroundings = surroundings_of(pod);
    surroundings.nodes.rooms.reset();
    NewPod sized = admit({arrived, *vpa, settings, now, pod_template_of(owners_of(pod))}, surroundings);
    pod = with_sizes(std::move(pod), sized.boosted);
    pod.record = std::move(sized.record);
    pod.admitted = true;
  }
  note(name + " is created with " + to_string(pod.containers.front().resources));
  const bool replaces = evicted_and_unreplaced_ > 0;
  evicted_and_unreplaced_ -= replaces ? 1 : 0;
  replicas.push_back({.pod = std::make_shared<Pod>(std::move(pod)), .usage = usage, .uses_budget = replaces});
}

void Cluster::schedule(Replica& replica) {
  const auto has_room = [&](const Machine& each) { return covers(free_on(each), total_requests(*replica.pod)); };
  // Packed, so that growth meets full nodes.
  const auto machine = std::ranges::find_if(machines, has_room);
  if (machine == machines.end()) {
    if (!replica.pod->unschedulable_since) {
      note(replica.pod->uid + " is Unschedulable");
      edit(replica).unschedulable_since = now;
    }
    return;
  }
  Pod& pod = edit(replica);
  pod.node = machine->node.name;
  pod.unschedulable_since.reset();
  pod.started = now;
  pod.observed_generation = setup.minor >= 34 ? pod.generation : 0;
  replica.machine = &*machine;
  replica.judged = pod.generation;
  replica.allocated = pod.containers.front().resources;
  replica.until = now + 7s;
}

void Cluster::keep_pdb_status() {
  if (!pdb) {
    return;
  }
  ByName<Time> disrupted;
  int healthy = 0;
  for (const Replica& replica : replicas) {
    const auto entry = pdb->disrupted_pods.find(replica.pod->key.name);
    if (is_live(replica) && entry != pdb->disrupted_pods.end() && !due(entry->second + 2min)) {
      disrupted.insert(*entry);
    } else if (is_live(replica) && replica.pod->ready) {
      ++healthy;
    }
  }
  const int allowed = std::max(healthy - pdb->desired_healthy, 0);
  if (disrupted != pdb->disrupted_pods || healthy != pdb->current_healthy || allowed != pdb->disruptions_allowed) {
    Pdb& status = edit_pdb();
    status.disrupted_pods = std::move(disrupted);
    status.current_healthy = healthy;
    status.disruptions_allowed = allowed;
  }
}

Replica* Cluster::find(const std::string& uid) {
  const auto found = std::ranges::find_if(replicas, [&](const Replica& each) { return each.pod->uid == uid; });
  return found == replicas.end() ? nullptr : &*found;
}

Totals Cluster::free_on(const Machine& machine) const {
  Totals room{machine.node.allocatable.cpu - machine.neighbours.cpu,
              machine.node.allocatable.memory - machine.neighbours.memory};
  for (const Replica& replica : replicas) {
    if (replica.machine == &machine) {
      room = {room.cpu - *replica.allocated.requests.cpu, room.memory - *replica.allocated.requests.memory};
    }
  }
  return room;
}

std::vector<const Owner*> Cluster::owners_of(const Pod& pod) const {
  return {&replica_sets_.at(pod.owner->name), &deployment_};
}

Surroundings Cluster::surroundings_of(const Pod& pod) {
  std::vector<const Node*> nodes;
  nodes.reserve(machines.size());
  for (const Machine& machine : machines) {
    nodes.push_back(&machine.node);
  }
  const auto own = std::ranges::find(nodes, pod.node, &Node::name);
  return {
      .nodes = room_for(pod.placement, nodes), .replicas = setup.replicas, .node = own == nodes.end() ? nullptr : *own};
}

VpaSettings Cluster::settings_of(const Vpa& seen) const {
  return settings_for(seen, {.limits = {setup.limit_rule, setup.limit_rule}, .kubernetes_minor = setup.minor});
}

void Cluster::note(const std::string& what) {
  if (story != nullptr) {
    *story += std::to_string((now - first_midnight) / 1s) + " " + what + "\n";
  }
}

}  // namespace snug::simulation
