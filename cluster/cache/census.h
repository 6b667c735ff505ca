#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <set>

#include "cluster/cache/cache.h"
#include "model/peers.h"

namespace snug {

/// All that takes a pass over a workload's pods to know.
struct Census {
  std::shared_ptr<const Peers> peers;
  ByName<Resources> neighbours_need;  ///< By quota.
  std::set<Placement> placements;     ///< Of the live pods that are not pinned to a node.
  std::size_t live = 0;
  std::map<std::optional<OwnerRef>, int> scheduled;  ///< The live pods that have a node, by their owner.
};

/// Its peers point into the cache, so it is good until the caller next suspends.
std::shared_ptr<const Census> take_census(const Cache& cache, const Vpa& vpa);

/// Lets the new pods of a large workload share a census, so that the time to size each does not grow with the
/// workload. One is used for at most a second, and until a kill or one change for every 16 pods.
class RecentCensuses {
 public:
  /// `cache` must not change once this is gone.
  explicit RecentCensuses(Cache& cache);
  RecentCensuses(const RecentCensuses&) = delete;
  RecentCensuses& operator=(const RecentCensuses&) = delete;

  /// Only for a pod that does not exist yet.
  std::shared_ptr<const Census> of(const Vpa& vpa, Time now);

 private:
  struct Kept {
    std::shared_ptr<const Census> census;
    Time taken;
    std::size_t changes_left = 0;
  };

  const Cache& cache_;
  std::map<Key, Kept> kept_;
};

}  // namespace snug
