#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cluster/cache/family.h"
#include "cluster/cache/lost_annotations.h"
#include "cluster/cache/packed_store.h"
#include "cluster/cache/store.h"
#include "cluster/cache/stored_policy.h"
#include "cluster/cache/traffic.h"
#include "cluster/cache/webhook_reach.h"
#include "model/constraints.h"
#include "model/owner.h"
#include "model/pod.h"
#include "model/room.h"
#include "model/vpa.h"

namespace snug {

/// An OOM kill is urgent: what answers it goes ahead of all routine work.
enum class Urgency : std::uint8_t { routine, urgent };

/// The kubelet evicted a pod for memory while this container used more than it requested.
struct Eviction {
  Key pod;
  std::string uid;
  std::string container;
  Bytes used;
  Time at;
};

/// The kubelet ends this container, since its liveness or start-up probe failed.
struct ProbeKill {
  Key pod;
  std::string uid;
  std::string container;
  Time at;
};

/// The cluster as snug last saw it. Pointers into it are good until the caller next suspends.
class Cache {
 public:
  using Listener = std::function<void(const Key& vpa, Urgency urgency)>;

  Cache();
  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;

  /// The controller clears it between tasks. A command leaves it, as it soon ends.
  mutable Desk desk;
  PackedStore<Pod> pods;
  PackedStore<Vpa> vpas;
  PackedStore<Owner> owners;
  Store<Node> nodes;  ///< Without their totals: see `node`.
  Store<std::vector<LimitRangeItem>> limit_ranges;
  Store<Quota> quotas;
  Store<Pdb> pdbs;
  Store<Hpa> hpas;
  Store<Namespace> namespaces;
  Store<std::vector<WebhookReach>> own_webhooks;  ///< This install's configuration, once it is known.
  Store<StoredPolicy> sizing_policies;
  Traffic traffic;

  /// Rises with each change to what the policies select, or to the VPAs that they create.
  std::uint64_t fleet_version = 0;
  int enrolled_vpas = 0;

  /// The namespace selector of each of upstream's webhooks that is alive.
  std::vector<Selector> upstream_namespaces;

  /// What the flags say about the cluster.
  std::string own_namespace;
  std::vector<Totals> declared_nodes;
  bool sees_all_pods = true;

  /// `listener` hears of each VPA whose object, pods or surroundings change. It must not touch the cache.
  void subscribe(Listener listener) { listeners_.push_back(std::move(listener)); }

  /// The same for each pod that changes while no VPA is above it, and for each eviction and probe kill. Any may be
  /// empty.
  std::function<void(const Pod&)> on_pod_without_vpa;
  std::function<void(const Eviction&)> on_eviction;
  std::function<void(const ProbeKill&)> on_probe_kill;
  /// And for each pod that is seen for the first time.
  std::function<void(const Pod&)> on_new_pod;

  const Family& family() const { return family_; }

  /// From the nearest to the top-most. The last may be one that the cache does not have.
  std::vector<OwnerRef> ancestors(const std::string& ns, const std::optional<OwnerRef>& nearest) const;

  /// Every pod below that owner, in any phase, by name.
  std::vector<const Pod*> pods_below(const std::string& ns, const OwnerRef& owner) const;

  /// The pods below that owner that were lately OOM-killed or evicted for memory, and are gone. A StatefulSet or
  /// DaemonSet deletes such a pod at once, so nothing else shows how it ended.
  std::vector<const Pod*> casualties_below(const std::string& ns, const OwnerRef& owner) const;

  /// Drops the casualties that went before `time`.
  void forget_casualties(Time time);

  /// The VPAs that name that owner; and those that name one that it owns.
  std::vector<const Vpa*> vpas_of(const std::string& ns, const OwnerRef& owner) const;
  std::vector<const Vpa*> vpas_just_below(const std::string& ns, const OwnerRef& owner) const;

  /// The VPAs that name `nearest` or any of its ancestors.
  std::vector<const Vpa*> vpas_above(const std::string& ns, const std::optional<OwnerRef>& nearest) const;

  /// With the totals of its pods.
  const Node* node(const std::string& name) const;

  /// Anyone may send a pod for review, so it should `remember` the answer only for the placement of a pod that exists.
  NodeRoom room_for(const Placement& placement, bool remember = true) const;

  /// The items of all the namespace's LimitRanges.
  std::span<const LimitRangeItem> limit_ranges_in(const std::string& ns) const;

  /// The node itself ran out of memory.
  void note_system_oom(const std::string& node, Time at);
  void note_eviction(const Eviction& eviction);
  void note_failed_create(const std::string& ns, const OwnerRef& owner, FailedCreate failed);

  /// The latest of that owner, or of any below it.
  std::optional<FailedCreate> failed_create_below(const std::string& ns, const OwnerRef& owner) const;

 private:
  struct Casualty {
    Pod pod;
    Time noted;
  };

  /// The keys of the VPAs above one owner.
  struct Above {
    std::string ns;
    OwnerRef nearest;
    std::vector<const Key*> vpas;
  };

  std::span<const Key* const> keys_above(const std::string& ns, const std::optional<OwnerRef>& nearest) const;
  void note_casualty(Pod pod);
  std::vector<const Node*> nodes_to_try(const Requirement* pin) const;
  void limit_ranges_changed(const std::string& ns);
  void pod_changed(const Key& key, const Pod* before, const Pod* after);
  void vpa_changed(const Key& key, const Vpa* before, const Vpa* after);
  void owner_changed(const Key& key, const Owner* before, const Owner* after);
  void namespace_changed(const Key& key, const Namespace* before, const Namespace* after);
  void sizing_policy_changed(const StoredPolicy* before, const StoredPolicy* after);
  void mend(const Vpa* before, Vpa& vpa);
  void mend_again(const Vpa& vpa);
  void node_changed(const Key& key, const Node* after);
  void pdb_changed(const Pdb& pdb);
  void charge_node(const Pod& pod, int sign);
  void announce(const Key& vpa, Urgency urgency = Urgency::routine) const;
  void announce_above(const std::string& ns, const std::optional<OwnerRef>& nearest,
                      Urgency urgency = Urgency::routine) const;
  void announce_pods(const auto& kin, const auto& concerned) const;
  void announce_namespace(const std::string& ns) const;

  Family family_;
  /// Replicas ask one after the other. It is dropped when an owner or a VPA changes.
  mutable std::optional<Above> last_above_;
  /// Also has the totals of nodes that only pods have named so far.
  ByName<Node> charged_nodes_;
  mutable std::map<Placement, NodeRoom> rooms_;
  mutable std::multimap<std::string, const Node*> by_hostname_;  ///< Filled when it is first needed.
  ByName<std::vector<LimitRangeItem>> limit_ranges_by_namespace_;
  std::map<Key, Casualty> casualties_;          ///< By namespace and UID.
  std::map<Key, FailedCreate> failed_creates_;  ///< By the key of the owner, and of each one above it.
  LostAnnotations lost_annotations_;
  std::vector<Listener> listeners_;
};

}  // namespace snug
