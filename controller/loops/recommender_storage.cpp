// When the recommender's loop loads, saves and forgets histories.

#include "cluster/cache/lookup.h"
#include "controller/loops/recommender_loop.h"

namespace snug {
namespace {

/// How long after its VPA a checkpoint may still be restored.
constexpr Duration restore_lasts = std::chrono::hours(1);

std::set<std::string> container_names(const Cache& cache, const Vpa& vpa) {
  const auto recommended = std::views::keys(vpa.recommendation);
  std::set<std::string> names(recommended.begin(), recommended.end());
  for (const Pod* pod : cache.pods_below(vpa.key.ns, vpa.target_ref)) {
    for (const Container& container : pod->containers) {
      names.insert(container.name);
    }
  }
  if (const Owner* target = cache.owners.find(owner_key(vpa.key.ns, vpa.target_ref)); target && target->pod_template) {
    const auto templated = std::views::keys(target->pod_template->containers);
    names.insert(templated.begin(), templated.end());
  }
  return names;
}

}  // namespace

Task<> RecommenderLoop::start() {
  reset();
  const int term = term_;
  for (const Key& key : context_.cache.vpas.keys()) {
    const Desk::Errand errand(context_.cache.desk);
    if (const Vpa& vpa = *context_.cache.vpas.find(key); handles(vpa)) {
      track(vpa)->loaded = options_.use_checkpoints;
    }
  }
  const auto adopt_own = [this](Json object) {
    const StoredCheckpoint stored = identify_checkpoint(object);
    if (const auto found = tracked_.find({.ns = stored.key.ns, .name = stored.vpa}); found != tracked_.end()) {
      adopt(decode_checkpoint(object), *found->second);
    }
  };
  const bool loaded = !options_.use_checkpoints || co_await checkpoints_.list(adopt_own);
  // A person's VPA may be looked at before the one that it takes over from.
  for (const auto& [key, tracked] : tracked_) {
    const Desk::Errand errand(context_.cache.desk);
    if (const Vpa* vpa = context_.cache.vpas.find(key); vpa && vpa->enrolled) {
      tracked->uid = vpa->uid;
      tracked->enrolled = true;
    }
  }
  started_ = loaded && term == term_;
  next_collection_ = steady_now() + options_.checkpoints_gc_interval;
}

/// For a VPA that came after the start. It may bring checkpoints, from a restore or from another recommender.
Task<bool> RecommenderLoop::load(Key key, Tracked& tracked) {
  if (options_.use_checkpoints) {
    for (const std::string& container : container_names(context_.cache, *context_.cache.vpas.find(key))) {
      if (!co_await checkpoints_.load(key, container, tracked)) {
        co_return false;
      }
    }
  }
  co_return true;
}

Task<> RecommenderLoop::save(Key key, Tracked& tracked) {
  const Vpa* vpa = context_.cache.vpas.find(key);
  std::string uid = vpa ? vpa->uid : tracked.saved_for;
  // A VPA that was applied anew may have lost its checkpoints with their CRD, which leaves this the only copy.
  const bool anew = tracked.legacy_unsaved || (!tracked.saved_for.empty() && tracked.saved_for != uid);
  // A history that was taken over has to be stored, as the VPA that it came from is deleted next.
  const bool may_be_restoring = vpa && now() < vpa->created + restore_lasts && !tracked.legacy_unsaved;
  bool saved = true;
  for (Checkpoint& checkpoint : anew ? tracked.history.save() : tracked.history.worth_saving(now())) {
    const std::string& container = checkpoint.container;
    if (tracked.stored.contains(container)) {
      tracked.had_history.erase(container);
    } else if (may_be_restoring && tracked.had_history.contains(container)) {
      // A backup tool skips an object that exists, so the place is left free, and looked at instead of written.
      tracked.history.saved(checkpoint, now());
      co_await checkpoints_.load(key, container, tracked);
      continue;
    }
    saved = !queue_.urgently_wanted(key) && co_await checkpoints_.save(key, std::move(checkpoint), tracked) && saved;
  }
  if (saved || !anew) {
    tracked.saved_for = std::move(uid);
    tracked.legacy_unsaved = false;
  }
}

Task<> RecommenderLoop::save_all() {
  if (!started_ || !context_.active() || !options_.use_checkpoints || context_.dry_run()) {
    co_return;
  }
  for (const auto& [key, tracked] : std::map(tracked_)) {
    if (tracked->loaded && context_.cache.vpas.contains(key)) {
      for (Checkpoint& checkpoint : tracked->history.save()) {
        co_await checkpoints_.save(key, std::move(checkpoint), *tracked);
      }
    }
  }
}

Task<> RecommenderLoop::collect_garbage() {
  // A history outlasts its VPA for a while, in case the VPA or its CRD is only being applied anew.
  std::erase_if(tracked_, [this](const auto& entry) {
    return !context_.cache.vpas.contains(entry.first) && now() - entry.second->seen > options_.checkpoints_gc_interval;
  });
  if (past_) {
    past_->forget_dropped();
  }
  std::vector<Key> unused;
  Pace pace;
  for (const auto& [key, tracked] : std::map(tracked_)) {
    co_await pace.step();
    if (const Vpa* vpa = context_.cache.vpas.find(key)) {
      for (const std::string& container : tracked->history.expire(*vpa, now())) {
        if (const auto stored = tracked->stored.extract(container)) {
          unused.push_back(stored.mapped().key);
        }
      }
    }
    for (const auto& [container, problem] : ByName<std::string>(tracked->unreadable)) {
      co_await checkpoints_.load(key, container, *tracked);
    }
  }
  if (!options_.use_checkpoints || context_.dry_run()) {
    co_return;
  }
  for (const Key& checkpoint : unused) {
    co_await checkpoints_.remove(checkpoint);
  }
  co_await review_checkpoints();
}

/// Takes in the checkpoints that others have written, and deletes those that have long had no VPA.
Task<> RecommenderLoop::review_checkpoints() {
  std::map<Key, Instant> orphans;
  const bool whole = co_await checkpoints_.list([&](Json object) {
    const StoredCheckpoint stored = identify_checkpoint(object);
    const Key vpa{.ns = stored.key.ns, .name = stored.vpa};
    if (const auto found = tracked_.find(vpa); found != tracked_.end()) {
      if (found->second->loaded && is_news(stored, *found->second)) {
        adopt(decode_checkpoint(object), *found->second);
        queue_.add(vpa);
      }
    } else if (!context_.cache.vpas.contains(vpa)) {
      const auto known = orphans_.find(stored.key);
      orphans.emplace(stored.key, known != orphans_.end() ? known->second : steady_now());
    }
  });
  if (!whole) {
    co_return;
  }
  orphans_ = orphans;
  for (const auto& [checkpoint, since] : orphans) {
    if (context_.feeds.fresh() && steady_now() - since >= options_.checkpoints_retention) {
      co_await checkpoints_.remove(checkpoint);
    }
  }
}

}  // namespace snug
