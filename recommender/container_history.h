#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "recommender/classic.h"
#include "recommender/history.h"
#include "recommender/steady.h"

namespace snug {

/// How one container name is treated right now.
struct Treatment {
  const RecommenderSettings& settings;
  const Vpa& vpa;
  const ContainerPolicy& policy;
  Algorithm algorithm;
  VpaSettings own;  ///< The shared settings as they apply to this VPA.

  /// Whether only the daily cap stands between a leak and the node: kills raise the limit, and there is no maximum.
  bool caps_kills() const {
    return vpa.mode != UpdateMode::off && !policy.requests_only && !max_allowed<Bytes>(policy, settings);
  }
  /// Whether the limit keeps the template's ratio to the target.
  bool in_ratio(Resource resource) const {
    return of(own.limit_rules, resource) == LimitRule::proportional && !policy.requests_only;
  }
  Duration memory_interval() const { return policy.memory_interval.value_or(settings.estimate.memory_interval); }
};

/// One container in all of its pods.
struct Replicas {
  Totals requested;        ///< The largest requests, but for those on heavy nodes.
  Bytes least_limit;       ///< Of memory; `max()` if they have none.
  PerResource<bool> free;  ///< Whether a change restarts nothing, in all of them.
  Time running_since = Time::max();
};

/// The history of one container name in one workload. It feeds every algorithm, so that a switch loses nothing.
class ContainerHistory {
 public:
  ContainerHistory(std::string name, const RecommenderSettings& settings, Time now);

  /// True if the container was killed for memory since it was last observed.
  bool observe(const Pod& pod, const Container& container, const PodSituation& situation, const Treatment& treatment,
               Time now);
  /// `pods` is sorted.
  void keep_only(std::span<const PodId> pods);
  void add_sample(const Pod& pod, const UsageSample& sample, const Treatment& treatment);
  void add_past(std::span<const UsageSeries> pods, std::span<const std::string> nodes, const Treatment& treatment);
  void add_eviction(Bytes used, Time at, std::string_view node, const Treatment& treatment);
  void add_probe_kill(const Pod& pod, const Container& container, Time at);

  void forget_nodes_without(std::span<const Pod* const> pods);
  /// Of each heavy node.
  std::vector<Bytes> excesses() const;
  /// The shared size takes over from the heavy nodes that have no more than that.
  void leave_out(std::optional<Bytes> most_excess);

  /// What the samples say, without the needs.
  Estimates estimate(const Treatment& treatment, const SizeInUse& in_use) const;
  Load load_now() const;
  /// The highest use by any replica in eight days, or the limit that a kill hit in them.
  Bytes memory_peak() const;
  Replicas replicas(const Treatment& treatment) const;

  const std::string& name() const { return name_; }
  const CheckpointExtras& facts() const { return facts_; }
  std::optional<Time> first_sample() const { return classic_.first_sample(); }
  bool has_pods() const { return !replicas_.empty(); }
  bool is_of_job() const { return job_ || (!has_pods() && !facts_.peaks.runs.finished.empty()); }
  Time last_seen() const { return last_seen_; }

  Checkpoint save() const;
  void load(const Checkpoint& checkpoint, Time now);
  void merge(const ContainerHistory& other, Time now);
  bool worth_saving(Time now) const;
  void saved(const Checkpoint& checkpoint, Time now);

 private:
  /// The container in one pod.
  struct Replica {
    PodId pod = 0;
    PerResource<Time> last_sample;
    Time last_run;
    Time running_since = Time::max();
    MemoryWindow window;
    Totals requested;
    Bytes memory_limit;
    Bytes runtime_need;
    SlotUsage slot;
    Totals latest;
    PerResource<bool> free;

    // Only in a DaemonSet.
    bool heavy_on_cpu = false;
    std::string node;
    Bytes hour_peak;
    SustainedCpu sustained;

    Totals use() const { return {.cpu = level_of(sustained), .memory = hour_peak}; }
  };

  /// No node's name begins with this.
  static constexpr std::string_view unknown_node = "/";

  bool accepts_runtime_class(const Pod& pod, const RecommenderSettings& settings);
  Replica& track(PodId pod);
  void take_runtime_need();
  void add_kill(Replica& replica, const Pod& pod, const Container& container, const Template& origin, bool by_node,
                const Treatment& treatment);
  void add(Replica& replica, const UsageSample& sample, const Treatment& treatment);
  void add_cpu(Replica& replica, Millicores used, Time at, Algorithm algorithm);
  void add_total();
  void end_past_round();
  void advance_to(Time at);
  Time began() const;

  void sort_by_node(bool hour_ends);
  template <Unit U>
  void learn_usual(bool hour_ends);
  template <Unit U>
  void sort_use(bool hour_ends);
  template <Unit U>
  void share(HeavyNode& node);
  void share_memory(Bytes used, Time at);
  void share_all(HeavyNode& node);
  static void add_own_kill(HeavyNode& node, Bytes hit, const Template& origin, const Treatment& treatment, Time at);
  void place_gone_pods();

  std::string name_;
  Classic classic_;
  CheckpointExtras facts_;
  WeekSummary summary_;
  std::vector<Replica> replicas_;  ///< Sorted by pod.
  bool daemon_set_ = false;
  bool job_ = false;
  std::size_t pods_this_hour_ = 0;  ///< The most at one time.
  Time last_seen_;
  Time last_probe_kill_;

  /// Where a replica that is new to this process starts, so that nothing counts twice.
  PerResource<Time> loaded_samples_;
  Time forgotten_runs_;

  Time saved_at_;
  Time saved_sample_;
  Time saved_event_;
};

}  // namespace snug
