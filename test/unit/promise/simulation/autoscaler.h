#pragma once

#include <memory>

#include "recommender/history.h"
#include "test/unit/promise/simulation/cluster.h"
#include "updater/plan.h"

namespace snug::promise {

/// snug's three roles, wired as `snug run` has them. Its cache is never behind, and no call is lost.
class Autoscaler {
 public:
  Autoscaler(Cluster& cluster, const Settings& flags);
  Autoscaler(const Autoscaler&) = delete;
  Autoscaler& operator=(const Autoscaler&) = delete;

  void step();

 private:
  struct Reading {
    Time at;
    Millicores cpu;
  };

  struct Backup {
    Vpa vpa;
    std::vector<Checkpoint> checkpoints;
  };

  void read_past();
  void back_up_and_restore();
  bool observe();
  void take_samples();
  void recommend();
  void size_new_pod(Replica& replica);
  void update();
  bool carry_out(const Plan& plan);
  Surroundings surroundings() const;
  Surroundings surroundings_of(const Replica& replica, Surroundings around) const;
  ByName<Millicores> cpu_peaks() const;

  Cluster& cluster_;
  RecommenderSettings settings_;
  History history_;
  Vpa vpa_;
  std::optional<Backup> backup_;

  ByName<PodMemory> memory_;               ///< By pod.
  ByName<std::deque<Reading>> last_hour_;  ///< By container.
  Time sampled_;
  Time recommended_;
  Time looked_;
  Time look_again_;
  std::int64_t seen_version_ = 0;
};

}  // namespace snug::promise
