#pragma once

#include "cli/replay/trace.h"
#include "recommender/history.h"
#include "updater/plan.h"

namespace snug::replay {

struct Rules {
  UpdateMode mode = UpdateMode::in_place_or_recreate;
  Totals start{.cpu = 1_cores, .memory = 8_Gi};
  Duration warm_up = std::chrono::hours(48);
  RecommenderSettings recommender;
};

/// One container on a node that has room for anything, under the real recommender and the real updater.
/// It has no CPU limit, and is killed whenever it uses more memory than it requests.
class SimulatedContainer {
 public:
  SimulatedContainer(const Rules& rules, Algorithm algorithm, Time now);
  SimulatedContainer(const SimulatedContainer&) = delete;
  SimulatedContainer& operator=(const SimulatedContainer&) = delete;

  Totals requests() const;
  int disruptions() const { return disruptions_; }

  /// Lives through `row`, then lets snug react. True if it was killed.
  bool live(const Row& row);

 private:
  void start_pod(const Resources& size, Time now);
  void kill(Time now);
  void recommend(const UsageSample& sample);
  void update(Time now);
  void carry_out(const Action& action, Time now);

  RecommenderSettings recommender_;
  UpdaterSettings updater_;
  History history_;
  Vpa vpa_;
  Owner owner_;
  Pod pod_;
  Pod pod_as_sampled_;
  PodMemory memory_;
  Workload workload_;
  Budget budget_;
  int disruptions_ = 0;
};

}  // namespace snug::replay
