#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cluster/cache/store.h"
#include "model/constraints.h"
#include "model/node.h"
#include "model/owner.h"
#include "model/pod.h"
#include "model/vpa.h"

namespace snug {

/// Owners of all kinds share a store, under names like `Deployment.apps/web`.
Key owner_key(const std::string& ns, const OwnerRef& owner);

/// An OOM kill is urgent: what answers it goes ahead of all routine work.
enum class Urgency : std::uint8_t { routine, urgent };

/// The cluster as snug last saw it. Pointers into it are good until the caller next suspends.
class Cache {
 public:
  using Listener = std::function<void(const Key& vpa, Urgency urgency)>;

  Cache();
  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;

  Store<Pod> pods;
  Store<Vpa> vpas;
  Store<Owner> owners;
  Store<Node> nodes;  ///< Without their totals: see `node`.
  Store<std::vector<LimitRangeItem>> limit_ranges;
  Store<Quota> quotas;
  Store<Pdb> pdbs;
  Store<Hpa> hpas;
  Store<Namespace> namespaces;

  /// The namespace selector of each of upstream's webhooks that is alive.
  std::vector<Selector> upstream_namespaces;

  /// What the flags say about the cluster.
  std::string own_namespace;
  std::vector<Totals> declared_nodes;

  /// `listener` hears of each VPA whose object, pods or surroundings change. It must not touch the cache.
  void subscribe(Listener listener) { listeners_.push_back(std::move(listener)); }

  /// From the nearest to the top-most. The last may be one that the cache does not hold.
  std::vector<OwnerRef> ancestors(const std::string& ns, const std::optional<OwnerRef>& nearest) const;

  /// Every pod below that owner, in any phase, by name.
  std::vector<const Pod*> pods_below(const std::string& ns, const OwnerRef& owner) const;

  /// The VPAs that name `nearest` or any of its ancestors.
  std::vector<const Vpa*> vpas_above(const std::string& ns, const std::optional<OwnerRef>& nearest) const;

  /// With the totals of its pods.
  const Node* node(const std::string& name) const;
  const NodeRoom& room_for(const Placement& placement) const;

  /// The node itself ran out of memory.
  void note_system_oom(const std::string& node, Time at);

 private:
  void pod_changed(const Key& key, const Pod* before, const Pod* after);
  void vpa_changed(const Key& key, const Vpa* before, const Vpa* after);
  void owner_changed(const Key& key, const Owner* before, const Owner* after);
  void node_changed(const Key& key, const Node* after);
  void pdb_changed(const Pdb& pdb);
  void charge_node(const Pod& pod, int sign);
  void announce(const Key& vpa, Urgency urgency = Urgency::routine) const;
  void announce_above(const std::string& ns, const std::optional<OwnerRef>& nearest,
                      Urgency urgency = Urgency::routine) const;
  void announce_namespace(const std::string& ns) const;

  /// From an owner's key to the names, in its namespace, of the objects that refer to it.
  using Index = std::map<Key, std::set<std::string>>;

  Index pods_by_owner_;
  Index owners_by_owner_;
  Index vpas_by_target_;
  /// Also holds the totals of nodes that only pods have named so far.
  ByName<Node> charged_nodes_;
  mutable std::map<Placement, NodeRoom> rooms_;
  std::vector<Listener> listeners_;
};

}  // namespace snug
