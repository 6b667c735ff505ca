#include "cluster/cache/cache.h"

#include <algorithm>

namespace snug {
namespace {

using Index = std::map<Key, std::set<std::string>>;

const std::set<std::string>& names_at(const Index& index, const Key& owner) {
  static const std::set<std::string> none;
  const auto found = index.find(owner);
  return found == index.end() ? none : found->second;
}

template <class T>
std::optional<OwnerRef> reference_of(const T* object, auto member) {
  return object ? std::optional<OwnerRef>(object->*member) : std::nullopt;
}

void move_in_index(Index& index, const Key& key, const std::optional<OwnerRef>& from,
                   const std::optional<OwnerRef>& to) {
  if (from == to) {
    return;
  }
  if (from) {
    const auto entry = index.find(owner_key(key.ns, *from));
    entry->second.erase(key.name);
    if (entry->second.empty()) {
      index.erase(entry);
    }
  }
  if (to) {
    index[owner_key(key.ns, *to)].insert(key.name);
  }
}

Time last_kill(const Pod* pod) {
  Time last{};
  for (const Container& container : pod ? std::span(pod->containers) : std::span<const Container>()) {
    for (const auto& ended : {container.status.terminated, container.status.last_termination}) {
      if (ended && ended->oom_killed) {
        last = std::max(last, ended->finished);
      }
    }
  }
  return last;
}

}  // namespace

Key owner_key(const std::string& ns, const OwnerRef& owner) {
  return {.ns = ns, .name = owner.kind + "." + owner.group + "/" + owner.name};
}

Cache::Cache()
    : pods([this](const Key& key, const Pod* before, const Pod* after) { pod_changed(key, before, after); }),
      vpas([this](const Key& key, const Vpa* before, const Vpa* after) { vpa_changed(key, before, after); }),
      owners([this](const Key& key, const Owner* before, const Owner* after) { owner_changed(key, before, after); }),
      nodes([this](const Key& key, const Node*, const Node* after) { node_changed(key, after); }),
      limit_ranges([this](const Key& key, const auto*, const auto*) { announce_namespace(key.ns); }),
      quotas([this](const Key& key, const Quota*, const Quota*) { announce_namespace(key.ns); }),
      pdbs([this](const Key&, const Pdb* before, const Pdb* after) { pdb_changed(after ? *after : *before); }),
      hpas([this](const Key& key, const Hpa* before, const Hpa* after) {
        announce_above(key.ns, (after ? after : before)->target);
      }),
      namespaces([this](const Key& key, const auto*, const auto*) { announce_namespace(key.name); }) {}

std::vector<OwnerRef> Cache::ancestors(const std::string& ns, const std::optional<OwnerRef>& nearest) const {
  std::vector<OwnerRef> chain;
  for (auto next = nearest; next && std::ranges::find(chain, *next) == chain.end();) {
    chain.push_back(*next);
    next = reference_of(owners.find(owner_key(ns, *next)), &Owner::owner);
  }
  return chain;
}

std::vector<const Pod*> Cache::pods_below(const std::string& ns, const OwnerRef& owner) const {
  const Key top = owner_key(ns, owner);
  std::vector<const Pod*> found;
  for (std::vector<Key> open{top}; !open.empty();) {
    const Key key = std::move(open.back());
    open.pop_back();
    for (const std::string& name : names_at(pods_by_owner_, key)) {
      found.push_back(pods.find({.ns = ns, .name = name}));
    }
    for (const std::string& name : names_at(owners_by_owner_, key)) {
      if (name != top.name) {  // Each object has one controller, so a cycle can only lead back to the top.
        open.push_back({.ns = ns, .name = name});
      }
    }
  }
  std::ranges::sort(found, {}, [](const Pod* pod) -> const std::string& { return pod->key.name; });
  return found;
}

std::vector<const Vpa*> Cache::vpas_above(const std::string& ns, const std::optional<OwnerRef>& nearest) const {
  std::vector<const Vpa*> found;
  for (const OwnerRef& ancestor : ancestors(ns, nearest)) {
    for (const std::string& name : names_at(vpas_by_target_, owner_key(ns, ancestor))) {
      found.push_back(vpas.find({.ns = ns, .name = name}));
    }
  }
  return found;
}

const Node* Cache::node(const std::string& name) const {
  return nodes.find({.name = name}) ? &charged_nodes_.at(name) : nullptr;
}

const NodeRoom& Cache::room_for(const Placement& placement) const {
  const auto [entry, added] = rooms_.try_emplace(placement);
  if (added) {
    std::vector<const Node*> known;
    for (const Node& charged : std::views::values(charged_nodes_)) {
      if (!charged.name.empty()) {
        known.push_back(&charged);
      }
    }
    entry->second = snug::room_for(placement, known);
  }
  return entry->second;
}

void Cache::note_system_oom(const std::string& name, Time at) {
  auto& last = charged_nodes_[name].memory_pressure_at;
  last = std::max(last, std::optional(at));
}

void Cache::pod_changed(const Key& key, const Pod* before, const Pod* after) {
  const auto from = reference_of(before, &Pod::owner);
  const auto to = reference_of(after, &Pod::owner);
  move_in_index(pods_by_owner_, key, from, to);
  if (before) {
    charge_node(*before, -1);
  }
  if (after) {
    charge_node(*after, 1);
  }
  if (from != to) {
    announce_above(key.ns, from);
  }
  announce_above(key.ns, to, last_kill(after) > last_kill(before) ? Urgency::urgent : Urgency::routine);
}

void Cache::vpa_changed(const Key& key, const Vpa* before, const Vpa* after) {
  move_in_index(vpas_by_target_, key, reference_of(before, &Vpa::target), reference_of(after, &Vpa::target));
  announce(key);
}

void Cache::owner_changed(const Key& key, const Owner* before, const Owner* after) {
  const auto from = reference_of(before, &Owner::owner);
  move_in_index(owners_by_owner_, key, from, reference_of(after, &Owner::owner));
  announce_above(key.ns, from);
  announce_above(key.ns, (after ? after : before)->self);
}

void Cache::node_changed(const Key& key, const Node* after) {
  Node& charged = charged_nodes_[key.name];
  Node next = after ? *after : Node{};
  next.requested = charged.requested;
  next.daemon_sets = charged.daemon_sets;
  next.memory_pressure_at = std::max(next.memory_pressure_at, charged.memory_pressure_at);
  charged = std::move(next);
  if (!after && charged.requested == Totals{}) {
    charged_nodes_.erase(key.name);
  }
  rooms_.clear();
}

void Cache::pdb_changed(const Pdb& pdb) {
  for (const Pod& pod : pods.in(pdb.key.ns)) {
    if (pdb.selector && matches(*pdb.selector, pod.labels)) {
      announce_above(pdb.key.ns, pod.owner);
    }
  }
}

void Cache::charge_node(const Pod& pod, int sign) {
  if (pod.node.empty() || pod.phase == Phase::succeeded || pod.phase == Phase::failed) {
    return;
  }
  Node& charged = charged_nodes_[pod.node];
  const Totals requests = scheduled_requests(pod);
  const bool on_every_node = pod.owner && (pod.owner->kind == "DaemonSet" || pod.owner->kind == "Node");
  for_each_resource([&]<Unit U>(U) {
    charged.requested.of<U>() += requests.of<U>() * sign;
    charged.daemon_sets.of<U>() += requests.of<U>() * (on_every_node ? sign : 0);
  });
  if (charged.name.empty() && charged.requested == Totals{}) {
    charged_nodes_.erase(pod.node);
  }
  rooms_.clear();
}

void Cache::announce(const Key& vpa, Urgency urgency) const {
  for (const auto& listener : listeners_) {
    listener(vpa, urgency);
  }
}

void Cache::announce_above(const std::string& ns, const std::optional<OwnerRef>& nearest, Urgency urgency) const {
  for (const Vpa* vpa : vpas_above(ns, nearest)) {
    announce(vpa->key, urgency);
  }
}

void Cache::announce_namespace(const std::string& ns) const {
  for (const Key& key : std::views::keys(vpas.all())) {
    if (key.ns == ns || ns == own_namespace) {
      announce(key);
    }
  }
}

}  // namespace snug
