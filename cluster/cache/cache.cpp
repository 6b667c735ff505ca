#include "cluster/cache/cache.h"

#include <algorithm>

#include "cluster/cache/enrolled.h"
#include "platform/http/task.h"

namespace snug {
namespace {

template <class T>
std::optional<OwnerRef> reference_of(const T* object, auto member) {
  return object ? std::optional<OwnerRef>(object->*member) : std::nullopt;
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

bool ended_for_memory(const Container& container) {
  return container.status.evicted_at || (container.status.terminated && container.status.terminated->oom_killed);
}

}  // namespace

Cache::Cache()
    : pods(desk, [this](const Key& key, const Pod* before, const Pod* after) { pod_changed(key, before, after); }),
      vpas(
          desk, [this](const Key& key, const Vpa* before, const Vpa* after) { vpa_changed(key, before, after); },
          [this](const Vpa* before, Vpa& after) { mend(before, after); }),
      owners(desk,
             [this](const Key& key, const Owner* before, const Owner* after) { owner_changed(key, before, after); }),
      nodes([this](const Key& key, const Node*, const Node* after) { node_changed(key, after); }),
      limit_ranges([this](const Key& key, const auto*, const auto*) { limit_ranges_changed(key.ns); }),
      quotas([this](const Key& key, const Quota*, const Quota*) { announce_namespace(key.ns); }),
      pdbs([this](const Key&, const Pdb* before, const Pdb* after) { pdb_changed(after ? *after : *before); }),
      hpas([this](const Key& key, const Hpa* before, const Hpa* after) {
        announce_above(key.ns, (after ? after : before)->target_ref);
      }),
      namespaces(
          [this](const Key& key, const auto* before, const auto* after) { namespace_changed(key, before, after); }),
      own_webhooks([this](const Key&, const auto* before, const auto* after) {
        if (!before || !after || *before != *after) {
          announce_namespace(own_namespace);
        }
      }),
      sizing_policies(
          [this](const Key&, const auto* before, const auto* after) { sizing_policy_changed(before, after); }) {}

std::vector<OwnerRef> Cache::ancestors(const std::string& ns, const std::optional<OwnerRef>& nearest) const {
  std::vector<OwnerRef> chain;
  for (auto next = nearest; next && std::ranges::find(chain, *next) == chain.end();) {
    chain.push_back(*next);
    next = reference_of(owners.find(owner_key(ns, *next)), &Owner::owner);
  }
  return chain;
}

std::vector<const Pod*> Cache::pods_below(const std::string& ns, const OwnerRef& owner) const {
  std::vector<const Pod*> found;
  for (const Family::Kin* kin : family_.from(owner_key(ns, owner))) {
    for (const Family::Child& child : kin->pods) {
      found.push_back(pods.find(*child.key));
    }
  }
  std::ranges::sort(found, {}, [](const Pod* pod) -> const std::string& { return pod->key.name; });
  return found;
}

std::vector<const Pod*> Cache::casualties_below(const std::string& ns, const OwnerRef& owner) const {
  std::vector<const Pod*> found;
  for (auto each = casualties_.lower_bound({.ns = ns}); each != casualties_.end() && each->first.ns == ns; ++each) {
    const Pod& pod = each->second.pod;
    const Pod* present = pods.find(pod.key);
    if ((!present || present->uid != pod.uid) && std::ranges::count(ancestors(ns, pod.owner), owner) > 0) {
      found.push_back(&pod);
    }
  }
  return found;
}

void Cache::forget_casualties(Time time) {
  std::erase_if(casualties_, [&](const auto& entry) { return entry.second.noted < time; });
}

std::vector<const Vpa*> Cache::vpas_of(const std::string& ns, const OwnerRef& owner) const {
  std::vector<const Vpa*> found;
  for (const Key* vpa : family_.of(owner_key(ns, owner)).vpas) {
    found.push_back(vpas.find(*vpa));
  }
  return found;
}

std::vector<const Vpa*> Cache::vpas_just_below(const std::string& ns, const OwnerRef& owner) const {
  std::vector<const Vpa*> found;
  for (const Key* below : family_.of(owner_key(ns, owner)).owners) {
    std::ranges::copy(vpas_of(ns, owner_named(*below)), std::back_inserter(found));
  }
  return found;
}

std::span<const Key* const> Cache::keys_above(const std::string& ns, const std::optional<OwnerRef>& nearest) const {
  if (!nearest) {
    return {};
  }
  if (!last_above_ || last_above_->nearest != *nearest || last_above_->ns != ns) {
    Above above{ns, *nearest};
    for (const OwnerRef& ancestor : ancestors(ns, nearest)) {
      std::ranges::copy(family_.of(owner_key(ns, ancestor)).vpas, std::back_inserter(above.vpas));
    }
    last_above_ = std::move(above);
  }
  return last_above_->vpas;
}

std::vector<const Vpa*> Cache::vpas_above(const std::string& ns, const std::optional<OwnerRef>& nearest) const {
  std::vector<const Vpa*> found;
  for (const Key* vpa : keys_above(ns, nearest)) {
    found.push_back(vpas.find(*vpa));
  }
  return found;
}

const Node* Cache::node(const std::string& name) const {
  const Node* charged = find_in(charged_nodes_, name);
  return charged != nullptr && !charged->name.empty() ? charged : nullptr;
}

/// Each pod of a DaemonSet has a placement of its own, so to try every node for each would take quadratic time.
std::vector<const Node*> Cache::nodes_to_try(const Requirement* pin) const {
  if (pin && pin->key == name_field) {
    const Node* named = node(pin->values.front());
    return named ? std::vector{named} : std::vector<const Node*>{};
  }
  if (by_hostname_.empty()) {
    for (const auto& [key, each] : nodes.all()) {
      by_hostname_.emplace(label(each.labels, hostname_label).value_or(""), node(key.name));
    }
  }
  auto [next, end] =
      pin ? by_hostname_.equal_range(pin->values.front()) : std::pair(by_hostname_.begin(), by_hostname_.end());
  std::vector<const Node*> found;
  for (; next != end; ++next) {
    found.push_back(next->second);
  }
  return found;
}

NodeRoom Cache::room_for(const Placement& placement, bool remember) const {
  if (const auto known = rooms_.find(placement); known != rooms_.end()) {
    return known->second;
  }
  if (nodes.all().empty()) {
    return {};
  }
  const Requirement* pin = pin_of(placement);
  NodeRoom room = snug::room_for(placement, nodes_to_try(pin));
  if (remember && !pin) {
    rooms_.emplace(placement, room);
  }
  return room;
}

std::span<const LimitRangeItem> Cache::limit_ranges_in(const std::string& ns) const {
  const auto* items = find_in(limit_ranges_by_namespace_, ns);
  return items ? std::span(*items) : std::span<const LimitRangeItem>();
}

void Cache::note_system_oom(const std::string& name, Time at) {
  auto& last = charged_nodes_[name].memory_pressure_at;
  last = std::max(last, std::optional(at));
}

/// The pod may be deleted before the watch has shown its last status.
void Cache::note_eviction(const Eviction& eviction) {
  if (const Pod* cached = pods.find(eviction.pod); cached && cached->uid == eviction.uid) {
    const auto earlier = casualties_.find({.ns = eviction.pod.ns, .name = eviction.uid});
    Pod pod = earlier == casualties_.end() ? *cached : earlier->second.pod;
    if (const auto container = std::ranges::find(pod.containers, eviction.container, &Container::name);
        container != pod.containers.end()) {
      container->status.evicted_at = eviction.at;
    }
    note_casualty(std::move(pod));
  }
  if (on_eviction) {
    on_eviction(eviction);
  }
}

void Cache::note_failed_create(const std::string& ns, const OwnerRef& owner, FailedCreate failed) {
  constexpr std::size_t longest_message = 600;
  failed.message.resize(std::min(failed.message.size(), longest_message));
  for (const OwnerRef& ancestor : ancestors(ns, owner)) {
    if (const Key key = owner_key(ns, ancestor); owners.find(key) && failed_creates_[key].at <= failed.at) {
      failed_creates_[key] = failed;
    }
  }
  announce_above(ns, owner);
}

std::optional<FailedCreate> Cache::failed_create_below(const std::string& ns, const OwnerRef& owner) const {
  const auto found = failed_creates_.find(owner_key(ns, owner));
  return found == failed_creates_.end() ? std::nullopt : std::optional(found->second);
}

void Cache::note_casualty(Pod pod) {
  if (!keys_above(pod.key.ns, pod.owner).empty()) {
    pod.deleting = true;
    const Key key{.ns = pod.key.ns, .name = pod.uid};
    casualties_[key] = {std::move(pod), now()};
  }
}

void Cache::pod_changed(const Key& key, const Pod* before, const Pod* after) {
  if (before && (!after || after->uid != before->uid) && std::ranges::any_of(before->containers, ended_for_memory)) {
    note_casualty(*before);
  }
  const auto from = reference_of(before, &Pod::owner);
  const auto to = reference_of(after, &Pod::owner);
  family_.pod_changed(key, before, after);
  const bool same_charge = before && after && before->node == after->node && before->phase == after->phase &&
                           before->uid == after->uid && from == to &&
                           scheduled_requests(*before) == scheduled_requests(*after);
  if (before && !same_charge) {
    charge_node(*before, -1);
  }
  if (after && !same_charge) {
    charge_node(*after, 1);
  }
  if (after && !after->node.empty() && (!before || before->node.empty())) {
    traffic.scheduled(*after);
  } else if (!after) {
    traffic.gone(*before, now());
  }
  if (from != to) {
    announce_above(key.ns, from);
  }
  announce_above(key.ns, to, last_kill(after) > last_kill(before) ? Urgency::urgent : Urgency::routine);
  if (after && on_pod_without_vpa && keys_above(key.ns, to).empty()) {
    on_pod_without_vpa(*after);
  }
  if (after && on_new_pod && (!before || before->uid != after->uid)) {
    on_new_pod(*after);
  }
}

void Cache::vpa_changed(const Key& key, const Vpa* before, const Vpa* after) {
  if (!after) {
    lost_annotations_.note_deleted(*before, now());
  }
  family_.vpa_changed(key, before, after);
  last_above_.reset();
  enrolled_vpas += (after && after->enrolled ? 1 : 0) - (before && before->enrolled ? 1 : 0);
  announce(key);
  // Another VPA may have won or lost the pods by it.
  if (!before || !after || before->generation != after->generation || before->enrolled != after->enrolled) {
    ++fleet_version;
    announce_above(key.ns, (after ? after : before)->target_ref);
  }
  // A list may bring it after the VPA that takes over from it.
  if (!before && after && after->enrolled) {
    for (const Vpa* heir : vpas_of(key.ns, after->target_ref)) {
      mend_again(*heir);
    }
  }
}

void Cache::limit_ranges_changed(const std::string& ns) {
  limit_ranges_by_namespace_.erase(ns);
  for (const auto& items : limit_ranges.in(ns)) {
    std::ranges::copy(items, std::back_inserter(limit_ranges_by_namespace_[ns]));
  }
  announce_namespace(ns);
}

void Cache::owner_changed(const Key& key, const Owner* before, const Owner* after) {
  const auto from = reference_of(before, &Owner::owner);
  family_.owner_changed(key, before, after);
  last_above_.reset();
  if (!after) {
    failed_creates_.erase(key);
  } else if (after->failed_create) {
    note_failed_create(key.ns, after->self, *after->failed_create);
  }
  const Owner& owner = after ? *after : *before;
  if (!before || !after || before->labels != after->labels || before->uid != after->uid) {
    fleet_version += can_be_enrolled(owner.self) ? 1 : 0;
    for (const Vpa* vpa : vpas_of(key.ns, owner.self)) {
      mend_again(*vpa);
    }
  }
  announce_above(key.ns, from);
  announce_above(key.ns, owner.self);
}

void Cache::announce_pods(const auto& kin, const auto& concerned) const {
  for (const auto& [owner, each] : kin) {
    if (std::ranges::any_of(each.pods, concerned)) {
      const Desk::Errand errand(desk);
      announce_above(owner.ns, owner_named(owner));
    }
  }
}

void Cache::node_changed(const Key& key, const Node* after) {
  Node& charged = charged_nodes_[key.name];
  Node next = after ? *after : Node{};
  next.requested = charged.requested;
  next.daemon_sets = charged.daemon_sets;
  next.pods_by_priority = std::move(charged.pods_by_priority);
  next.memory_pressure_at = std::max(next.memory_pressure_at, charged.memory_pressure_at);
  if (next.memory_pressure && !charged.memory_pressure) {
    announce_pods(family_.all(), [&](const Family::Child& pod) { return pod.may_be_on(key.name); });
  }
  charged = std::move(next);
  if (!after && charged.pods_by_priority.empty()) {
    charged_nodes_.erase(key.name);
  }
  by_hostname_.clear();
  rooms_.clear();
}

void Cache::pdb_changed(const Pdb& pdb) {
  announce_pods(family_.in(pdb.key.ns),
                [&](const Family::Child& pod) { return pdb.selector && matches(*pdb.selector, *pod.labels); });
}

void Cache::charge_node(const Pod& pod, int sign) {
  if (pod.node.empty() || pod.phase == Phase::succeeded || pod.phase == Phase::failed) {
    return;
  }
  Node& charged = charged_nodes_[pod.node];
  const Totals requests = scheduled_requests(pod);
  const bool on_every_node = is_of_daemon_set(pod) || (pod.owner && pod.owner->kind == "Node");
  for_each_resource([&]<Unit U>(U) {
    charged.requested.of<U>() += requests.of<U>() * sign;
    charged.daemon_sets.of<U>() += requests.of<U>() * (on_every_node ? sign : 0);
  });
  int& pods_of_priority = charged.pods_by_priority[pod.priority];
  pods_of_priority += sign;
  if (pods_of_priority == 0) {
    charged.pods_by_priority.erase(pod.priority);
  }
  if (charged.name.empty() && charged.pods_by_priority.empty()) {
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
  for (const Key* vpa : keys_above(ns, nearest)) {
    announce(*vpa, urgency);
  }
}

void Cache::announce_namespace(const std::string& ns) const {
  const auto announce_one = [this](const Key& key) { announce(key); };
  if (ns == own_namespace) {
    std::ranges::for_each(vpas.keys(), announce_one);
  } else {
    std::ranges::for_each(vpas.keys_in(ns), announce_one);
  }
}

}  // namespace snug
