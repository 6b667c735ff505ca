#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/constraints.h"
#include "model/owner.h"
#include "model/pod.h"
#include "model/usage.h"
#include "model/vpa.h"
#include "recommender/advice.h"
#include "recommender/checkpoint.h"
#include "recommender/settings.h"

namespace snug {

class ContainerHistory;
struct Treatment;

/// What the recommender needs to know about a pod beyond the pod itself.
struct PodSituation {
  bool daemon_set = false;
  std::optional<Time> node_out_of_memory;     ///< When the pod's node itself last ran out.
  const PodTemplate* pod_template = nullptr;  ///< Of the pod's nearest owner that has one.
  std::span<const LimitRangeItem> limit_ranges{};
};

/// One pod's past readings of one container, oldest first.
using UsageSeries = std::vector<UsageSample>;

/// All that is known about the usage of one VPA's containers. Its size does not depend on how many pods came and went.
///
/// Load its checkpoints first. Then, on each pass: `observe` every pod, add the samples, `keep_only` those pods,
/// `expire`, `recommend`, and save what is `worth_saving`. Every step may be repeated without effect.
class History {
 public:
  /// `settings` outlives the history.
  explicit History(const RecommenderSettings& settings);
  History(History&&) noexcept;
  History& operator=(History&&) noexcept;
  ~History();

  /// Takes in a pod's current state, in any phase. True if that revealed a new kill, which should be published now.
  bool observe(const Vpa& vpa, const Pod& pod, const PodSituation& situation, Time now);

  /// Forgets every pod but these. What they used stays in the history. It also ends a round of samples, by comparing
  /// the pods of a DaemonSet and summing those of any other workload.
  void keep_only(std::span<const Pod* const> pods);

  /// Ignored unless the pod was observed and the sample is newer than that container's last.
  void add_sample(const Vpa& vpa, const Pod& pod, std::string_view container, const UsageSample& sample);

  /// Usage from before snug watched, one series per pod, all in one call. Times already covered are ignored.
  /// `nodes` has the node of each, or an empty name.
  void add_past(const Vpa& vpa, std::string_view container, std::span<const UsageSeries> pods,
                std::span<const std::string> nodes = {});

  /// The kubelet evicted a pod for memory while this container used `used`. Each event counts once.
  void add_eviction(const Vpa& vpa, std::string_view container, Bytes used, Time at, std::string_view node = {});

  /// The kubelet said that it ends this container for a failed probe. An exit code alone does not show that.
  void add_probe_kill(const Pod& pod, std::string_view container, Time at);

  /// Drops containers that no pod has any more and that are long unused. Their checkpoints should be deleted.
  std::vector<std::string> expire(const Vpa& vpa, Time now);

  AlgorithmChoice algorithm(const Vpa& vpa) const;

  /// `vpa` carries the advice last published, which stands while usage is unknown.
  Advice recommend(const Vpa& vpa, Time now) const;

  /// Adds to what is known about that container. The checkpoint may be an older copy of this very history, or one that
  /// was restored after this one began.
  void load(const Checkpoint& checkpoint, Time now);

  /// The checkpoints to write now: at once after a kill, else every few minutes while samples arrive.
  std::vector<Checkpoint> worth_saving(Time now) const;

  /// Every container's checkpoint, as for a clean stop.
  std::vector<Checkpoint> save() const;

  /// Records that `checkpoint` was written.
  void saved(const Checkpoint& checkpoint, Time now);

  std::size_t container_count() const;

 private:
  ContainerHistory* find(std::string_view container);
  ContainerHistory& find_or_add(std::string_view container, Time now);
  Treatment treatment(const Vpa& vpa, std::string_view container) const;
  bool is_current(const ContainerHistory& container) const;

  const RecommenderSettings* settings_;
  std::vector<ContainerHistory> containers_;
};

}  // namespace snug
