// How a history passes between a VPA that snug created and one that a person wrote for the same workload.

#include "cluster/cache/enrolled.h"
#include "controller/loops/recommender_loop.h"

namespace snug {

/// A person's VPA follows snug's. snug's follows one that has just been deleted.
const RecommenderLoop::Tracked* RecommenderLoop::predecessor_of(const Vpa& vpa, bool is_new) const {
  if (!vpa.enrolled) {
    const Key key = enrolled_key(vpa.key.ns, vpa.target_ref);
    const auto found = tracked_.find(key);
    return found != tracked_.end() && found->second->enrolled && key != vpa.key ? found->second.get() : nullptr;
  }
  for (auto each = tracked_.lower_bound({.ns = vpa.key.ns});
       is_new && each != tracked_.end() && each->first.ns == vpa.key.ns; ++each) {
    if (each->second->target == vpa.target_ref && !context_.cache.vpas.contains(each->first)) {
      return each->second.get();
    }
  }
  return nullptr;
}

void RecommenderLoop::take_over(const Vpa& vpa, Tracked& tracked) {
  const bool is_new = std::exchange(tracked.uid, vpa.uid) != vpa.uid;
  tracked.target = vpa.target_ref;
  tracked.enrolled = vpa.enrolled.has_value();
  const Tracked* predecessor = predecessor_of(vpa, is_new);
  if (predecessor != nullptr && predecessor->uid != tracked.heir_of) {
    for (const Checkpoint& checkpoint : predecessor->history.save()) {
      tracked.history.load(checkpoint, now());
    }
    tracked.heir_of = predecessor->uid;
    tracked.legacy_unsaved = options_.use_checkpoints;
  }
}

bool RecommenderLoop::has_taken_over(const Vpa& heir, const Vpa& enrolled) const {
  const auto found = tracked_.find(heir.key);
  const auto before = tracked_.find(enrolled.key);
  const bool record_unsaved = heir.lacks.record && heir.record != WorkloadRecord{};
  return found != tracked_.end() && found->second->heir_of == enrolled.uid && !found->second->legacy_unsaved &&
         !record_unsaved && heir.problems.empty() && before != tracked_.end() && before->second->unreadable.empty();
}

}  // namespace snug
