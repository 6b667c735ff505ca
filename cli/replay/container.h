#pragma once

#include "cli/replay/trace.h"
#include "controller/loops/recent_usage.h"
#include "recommender/history.h"
#include "updater/plan.h"

namespace snug::replay {

struct Rules {
  UpdateMode mode = UpdateMode::in_place_or_recreate;
  /// The template's requests. Its memory limit equals its request, and it has no CPU limit.
  Totals start{.cpu = 1_cores, .memory = 8_Gi};
  Duration warm_up = std::chrono::hours(48);
  RecommenderSettings recommender;
};

/// The mode and the template, as a sentence.
std::string describe(const Rules& rules);

/// One container on a node that has room for anything, under the real recommender, admission and updater.
/// It is killed whenever it uses more memory than its limit.
class SimulatedContainer {
 public:
  SimulatedContainer(const Rules& rules, Algorithm algorithm, Time now);
  SimulatedContainer(const SimulatedContainer&) = delete;
  SimulatedContainer& operator=(const SimulatedContainer&) = delete;

  /// It always has both requests and a memory limit.
  const Resources& size() const { return pod_.containers.front().resources; }
  int disruptions() const { return disruptions_; }

  /// Lives through `row`, then lets snug react. True if it was killed.
  bool live(const Row& row);

 private:
  const PodTemplate* pod_template() const { return &*owner_.pod_template; }
  void start_pod(Time now);
  void kill(Time now);
  /// True if the VPA has changed.
  bool recommend(const UsageSample& sample);
  Time next_plan_after(const Plan& last, Time now) const;
  void update(Time now);
  void carry_out(const Action& action, Time now);

  RecommenderSettings recommender_;
  UpdaterSettings updater_{.min_replicas = 1};
  History history_;
  RecentUsage usage_;
  Vpa vpa_;
  Owner owner_;
  Pod pod_;
  Pod pod_as_sampled_;
  PodMemory memory_;
  Workload workload_;
  Budget budget_;
  Time next_plan_;  ///< Until then only news can change what the updater does.
  int disruptions_ = 0;
};

}  // namespace snug::replay
