#pragma once

#include <map>
#include <memory>
#include <string>

#include "cluster/usage/source.h"
#include "controller/loops/checkpoint_store.h"
#include "controller/loops/context.h"
#include "controller/loops/key_queue.h"
#include "controller/loops/past_usage.h"
#include "controller/loops/recommendation_status.h"
#include "controller/loops/recommender_metrics.h"
#include "controller/loops/vpa_write.h"
#include "recommender/history.h"

namespace snug {

struct RecommenderOptions {
  std::string name = "default";
  Duration interval = std::chrono::minutes(1);
  Duration checkpoints_gc_interval = std::chrono::minutes(10);
  Duration checkpoints_retention = std::chrono::hours(24);
  int workers = 10;
  bool use_checkpoints = true;
  bool use_prometheus = false;
  PrometheusOptions prometheus;
  HistoryOptions history;
  bool yields_to_upstream = true;
  RecommenderSettings settings;
};

/// Keeps each VPA's history, and publishes what it recommends.
class RecommenderLoop {
 public:
  RecommenderLoop(const Context& context, const RecommenderOptions& options);

  /// Drops what it knew, since another leader may have learnt more. It does nothing until it has started again.
  void reset();

  /// Loads every checkpoint. It has started only if that worked.
  Task<> start();
  bool started() const { return started_; }

  void add_samples(const Key& pod, const ByName<UsageSample>& samples);

  /// Looks at every VPA again, after a round of samples.
  Task<> pass(UsageProblems problems, Instant sampling_began);

  /// For a clean stop.
  Task<> save_all();

  /// What a dry run would have published.
  const Advice* unpublished(const Key& vpa) const;

  /// Whether `heir` has all that is known under `enrolled` stored under its own name.
  bool has_taken_over(const Vpa& heir, const Vpa& enrolled) const;

 private:
  struct Tracked : Kept {
    bool loaded = false;
    std::string uid;  ///< These three describe the VPA as it last was, once its checkpoints are loaded.
    OwnerRef target;
    bool enrolled = false;
    std::string heir_of;  ///< The UID of the VPA whose history it took over.
    bool legacy_unsaved = false;
    std::string saved_for;  ///< The UID of the VPA at the last save.
    /// The containers of which the VPA came with word of a history, as one from a backup does.
    std::set<std::string> had_history;
    Urgency urgency = Urgency::routine;
    std::int64_t published_generation = 0;  ///< Older CRDs drop `observedGeneration`.
    Time published;
    Time youth_told;  ///< When `LowConfidence` last got its text, if the same containers are young since.
    Time seen;
    RecommenderMetrics::Standing standing;
    PastUsageLoader::Progress past{.read = true};
    std::unique_ptr<Advice> unpublished;
    std::vector<std::string> differences;
  };

  bool handles(const Vpa& vpa) const;
  std::shared_ptr<Tracked> track(const Vpa& vpa);
  void for_each_history_of(const Key& pod, const std::function<void(const Vpa&, const Pod&, Tracked&)>& visit);
  void observe(const Vpa& vpa, const Pod& pod, Tracked& tracked);
  const Tracked* predecessor_of(const Vpa& vpa, bool is_new) const;
  void take_over(const Vpa& vpa, Tracked& tracked);

  Task<Next> reconcile(Key key);
  Task<Written> yield_to_upstream(const Vpa& vpa);
  Task<Written> hand_over(const Vpa& vpa);
  Task<bool> load(Key key, Tracked& tracked);
  RecommenderState state_of(const Vpa& vpa, const Tracked& tracked, const Advice& advice) const;
  Advice advise(const Vpa& vpa, Tracked& tracked);
  Task<Written> publish(Key key, Advice advice, Tracked& tracked);
  Task<Written> publish_status(const Vpa& vpa, const Advice& advice, Tracked& tracked);
  Task<> save(Key key, Tracked& tracked);
  Task<> collect_garbage();
  Task<> review_checkpoints();

  const Context& context_;
  const RecommenderOptions& options_;
  CheckpointStore checkpoints_;
  std::map<Key, std::shared_ptr<Tracked>> tracked_;
  std::map<Key, Instant> orphans_;  ///< The checkpoints that have no VPA, and since when.
  UsageProblems usage_problems_;
  bool started_ = false;
  int term_ = 0;
  Instant next_collection_;
  RecommenderMetrics metrics_;
  KeyQueue queue_;
  std::optional<PastUsageLoader> past_;
};

}  // namespace snug
