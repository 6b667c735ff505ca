#include <fmt/format.h>

#include <algorithm>

#include "model/sizes.h"
#include "test/unit/promise/simulation/cluster.h"

/// The scheduler, with preemption, and a node autoscaler.
namespace snug::promise {
namespace {

constexpr Duration time_to_create = 5s;
constexpr Duration longest_wait_for_node = 10min;
/// For snug to see that a waiting pod is needed after all, and resize it back.
constexpr Duration time_to_notice = 2min;
constexpr int most_added_nodes = 4;

void add(Totals& total, const Totals& more) { total = {total.cpu + more.cpu, total.memory + more.memory}; }

}  // namespace

void Cluster::add_node(const Totals& tenant) {
  nodes.push_back({.name = std::to_string(nodes.size()), .kubelet_minor = 37, .allocatable = scenario.fleet.node});
  tenants_.push_back(tenant);
  ++version;
}

const Node* Cluster::node_of(const Replica& replica) const {
  return replica.pod.node.empty() ? nullptr : &nodes.at(std::stoi(replica.pod.node));
}

Totals Cluster::requests_of(const Replica& replica, Sized sized) const {
  const Amounts requests = charge_of(replica, sized).requests;
  return {*requests.cpu, *requests.memory};
}

void Cluster::charge_nodes() {
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    Node& node = nodes[i];
    node.requested = tenants_[i];
    node.pods_by_priority[0] = 1;
    for (const Replica& replica : replicas) {
      if (replica.pod.node == node.name && !replica.finished()) {
        add(node.requested, scheduled_requests(replica.pod));
      }
    }
  }
}

bool Cluster::holds(const Node& node, const Replica& replica, Sized own, Sized others) const {
  Totals total = tenants_.at(std::stoi(node.name));
  add(total, requests_of(replica, own));
  for (const Replica& other : replicas) {
    if (&other != &replica && other.pod.node == node.name && !other.finished()) {
      add(total, others == Sized::as_it_is ? scheduled_requests(other.pod) : requests_of(other, others));
    }
  }
  return covers(node.allocatable, total);
}

Harm::Cause Cluster::why_no_room(const Replica& replica) const {
  using Cause = Harm::Cause;
  const auto fits = [&](Sized own, Sized others) {
    return std::ranges::any_of(nodes, [&](const Node& node) { return holds(node, replica, own, others); });
  };
  const auto any_pod = [&](const auto& is) { return std::ranges::any_of(replicas, is); };
  if (scenario.fleet.priority == 0 && any_pod([](const Replica& each) { return each.evicted; })) {
    return Cause::turnover;
  }
  if (fits(Sized::with_kill_raises, Sized::as_it_is)) {
    return Cause::size;
  }
  if (fits(Sized::as_template, Sized::as_it_is)) {
    return Cause::kill_raise;
  }
  if (fits(Sized::as_template, Sized::as_template)) {
    return Cause::past_growth;
  }
  return any_pod([](const Replica& each) { return each.pod.deleting; }) ? Cause::turnover : Cause::need;
}

/// The node with the most memory left takes it. Failing that, it takes a tenant's place if it outranks it.
void Cluster::schedule(Replica& replica) {
  charge_nodes();
  const Node* best = nullptr;
  for (const Node& node : nodes) {
    if (holds(node, replica, Sized::as_it_is, Sized::as_it_is) &&
        (best == nullptr || node.requested.memory < best->requested.memory)) {
      best = &node;
    }
  }
  const Harm::Cause cause = best == nullptr ? why_no_room(replica) : Harm::Cause::need;
  for (std::size_t i = 0; best == nullptr && replica.pod.priority > 0 && i < nodes.size(); ++i) {
    const Totals tenant = std::exchange(tenants_[i], Totals{});
    if (holds(nodes[i], replica, Sized::as_it_is, Sized::as_it_is)) {
      tell([&] { return replica.pod.key.name + " preempts a tenant"; });
      hurt({Harm::Kind::preempts, now, now, cause});
      best = &nodes[i];
    } else {
      tenants_[i] = tenant;
    }
  }
  if (best == nullptr) {
    wait_for_room(replica);
    return;
  }
  Pod& pod = edit(replica);
  pod.node = best->name;
  pod.unschedulable_since.reset();
  pod.started = now;
  pod.observed_generation = pod.generation;
  replica.resize_due.reset();
  for (Process& process : replica.processes) {
    process.starts = now + time_to_create;
  }
  due(now + time_to_create);
}

/// A pod that preempts nobody may wait for a node for a while, if its workload has its Ready pods.
void Cluster::wait_for_room(Replica& replica) {
  const bool has_ready_pods = owner.replicas && std::ranges::count_if(replicas, &Replica::serves) >= *owner.replicas;
  const Harm::Cause cause = why_no_room(replica);
  const bool is_new = !replica.pod.unschedulable_since;
  if (is_new) {
    tell([&] { return replica.pod.key.name + " fits no node"; });
    edit(replica).unschedulable_since = now;
    due(now + 10s);
    tally.waits_for_node += cause == Harm::Cause::size ? 1 : 0;
  }
  if (replica.pod.priority == 0 && has_ready_pods) {
    replica.may_wait_until = *replica.pod.unschedulable_since + longest_wait_for_node;
  } else if (!is_new) {
    replica.may_wait_until = std::min(replica.may_wait_until, now + time_to_notice);
  }
  if (cause != Harm::Cause::size) {
    replica.may_wait_until = now + time_to_notice;
  }
  if (cause == Harm::Cause::size ? due(replica.may_wait_until) : is_new) {
    hurt({Harm::Kind::pending, now, now, cause});
  } else if (cause == Harm::Cause::past_growth && now >= *replica.pod.unschedulable_since + 1h) {
    tally.kept_out_for_long = true;
  }
}

void Cluster::scale_nodes() {
  const auto wants_a_node = [&](const Replica& each) {
    return each.live() && each.pod.unschedulable_since && covers(scenario.fleet.node, total_requests(each.pod));
  };
  if (node_due_ && due(*node_due_)) {
    tell([] { return std::string("a node is added"); });
    add_node({});
    ++tally.added_nodes;
    node_due_.reset();
  }
  if (!node_due_ && scenario.fleet.node_takes > 0s && tally.added_nodes < most_added_nodes &&
      std::ranges::any_of(replicas, wants_a_node)) {
    node_due_ = now + scenario.fleet.node_takes;
    due(*node_due_);
  }
}

}  // namespace snug::promise
