#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cluster/cache/store.h"
#include "model/owner.h"
#include "model/pod.h"
#include "model/vpa.h"

namespace snug {

/// Owners of all kinds share a store, under names like `Deployment.apps/web`.
Key owner_key(const std::string& ns, const OwnerRef& owner);
OwnerRef owner_named(const Key& key);

/// Who owns whom, and which VPAs name them. It has what a search needs of each pod, so that a search unpacks none.
/// The keys that it is told of keep their address until their object is gone.
class Family {
 public:
  struct Child {
    const Key* key = nullptr;
    std::shared_ptr<const Labels> labels;  ///< One copy serves the replicas that agree.
    std::uint32_t node_hash = 0;
    bool live = false;
    bool sized = false;  ///< Its record has a size from before snug.

    /// Never false for the pod's own node.
    bool may_be_on(const std::string& node) const;
  };

  /// The objects that refer to one owner, each list by name. The owner itself need not be cached.
  struct Kin {
    std::vector<Child> pods;
    std::vector<const Key*> owners;
    std::vector<const Key*> vpas;
  };

  void pod_changed(const Key& key, const Pod* before, const Pod* after);
  void owner_changed(const Key& key, const Owner* before, const Owner* after);
  void vpa_changed(const Key& key, const Vpa* before, const Vpa* after);

  /// By the owner's key. The pods without an owner are under that of an empty `OwnerRef`.
  const std::map<Key, Kin>& all() const { return kin_; }
  auto in(const std::string& ns) const { return in_namespace(kin_, ns); }
  const Kin& of(const Key& owner) const;

  /// That of the owner, and those of all below it.
  std::vector<const Kin*> from(const Key& owner) const;

  std::size_t live_pods_below(const Key& owner) const;
  std::vector<std::string> namespaces() const;

  /// The live pods that snug has sized, and that no VPA is above.
  std::vector<Key> sized_pods_without_vpa(const std::string& ns) const;

 private:
  template <class Entry>
  void move(std::vector<Entry> Kin::* list, const Key& key, const std::optional<OwnerRef>& from,
            const std::optional<OwnerRef>& to);

  std::map<Key, Kin> kin_;
};

}  // namespace snug
