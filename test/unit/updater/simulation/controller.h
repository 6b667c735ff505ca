#pragma once

#include <functional>

#include "test/unit/updater/simulation/cluster.h"
#include "updater/disruption_limit.h"

namespace snug::simulation {

/// A deliberate fault in how the PDB is respected, which the simulation must notice.
enum class Sabotage : std::uint8_t { none, pdb_unseen, one_too_many, never_reserves };

/// Runs the updater as `snug run` does, but with a cache that lags and calls that get lost.
class Controller {
 public:
  Controller(Cluster& cluster, Dice& dice, const UpdaterSettings& settings, Sabotage sabotage = Sabotage::none);

  /// Runs the cluster and the updater.
  void run_for(Duration time);
  /// As after `kill -9`.
  void crash();

  /// The chance, in percent, that a call is lost, late or the last before a crash, or that a watch is behind.
  int trouble = 0;
  bool has_usage = true;
  std::function<void()> between_calls;
  Plan last_plan;
  int plans = 0;

 private:
  enum class Fate : std::uint8_t { answered, lost, late, reply_lost, crashed };
  enum class Outcome : std::uint8_t { idle, wrote, failed };

  struct LateCall {
    Time arrives;
    Call call;
    bool expects_restart = false;
  };

  void step();
  bool watch();
  Plan decide();
  Outcome carry_out(const Plan& plan);
  bool store(const WorkloadRecord& record);
  bool execute(const Action& action);
  Reply send(const Call& call, const Action& action);
  Fate fate();
  void check(const Action& action, const Workload& workload) const;

  Cluster& cluster_;
  Dice& dice_;
  UpdaterSettings settings_;
  Sabotage sabotage_;
  DisruptionLimit limit_;
  Time back_at_;
  Time plan_at_;
  std::vector<LateCall> late_;

  std::vector<std::shared_ptr<const Pod>> pods_;
  std::shared_ptr<const Vpa> vpa_;
  std::shared_ptr<const Pdb> pdb_;
};

}  // namespace snug::simulation
