#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "model/constraints.h"
#include "model/fit.h"
#include "test/unit/dice.h"
#include "updater/execution.h"

/// A cluster with one Deployment, in simulated time. It shares no rule with the updater, and so can judge it.
namespace snug::simulation {

using namespace std::chrono_literals;

/// A promise of the updater's was broken.
struct Violation : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Setup {
  UpdateMode mode = UpdateMode::in_place_or_recreate;
  int minor = 34;
  int replicas = 3;
  std::optional<int> max_unavailable;  ///< Empty for no PDB.
  double tolerance = 0.5;              ///< The share that may be down without one.
  Container container;
  bool restarts_unasked = false;  ///< On a change of memory.
  bool has_readiness_probe = false;
  LimitRule limit_rule = LimitRule::proportional;
};

enum class Kubelet : std::uint8_t { works, silent, stuck, infeasible };

struct Machine {
  Node node;
  Totals neighbours;  ///< What other workloads request.
  Kubelet kubelet = Kubelet::works;
};

/// A pod as the API server has it, and what only its node knows.
struct Replica {
  enum class State : std::uint8_t { starting, running, restarting, crashed };

  std::shared_ptr<const Pod> pod;
  Machine* machine = nullptr;
  State state = State::starting;
  Time until;  ///< When the state ends; for a running one, when it is Ready.
  Resources allocated;
  std::int64_t judged = 1;  ///< The generation that the kubelet last looked at.
  Time patched;
  Time accepted;
  int crashes = 0;
  Bytes usage;
  bool excused = false;      ///< It was down anyway at its last resize, or nothing told that this would restart it.
  bool uses_budget = false;  ///< It is down by a disruption, or replaces an evicted pod and is not up yet.
  std::optional<Time> reserved_since;

  const Container& container() const { return pod->containers.front(); }
  bool serves() const { return pod->ready && !pod->deleting && state == State::running; }
};

/// What happened, to show that the histories reach what they are meant to.
struct Tally {
  int resizes = 0;
  int restarts = 0;
  int evictions = 0;
  int drains_refused = 0;
  int deferrals = 0;
  int kills = 0;
};

class Cluster {
 public:
  Cluster(const Setup& wanted, Dice& dice);

  /// Lets the kubelets, the scheduler and the built-in controllers do what is due.
  void step();
  /// False while `at` is ahead, in which case `wake` is no later.
  bool due(Time at);

  /// Answers as the API server does. `expects_restart` is what snug thinks of a resize.
  Reply serve(const Call& call, bool expects_restart);
  Reply::Status evict(Replica& replica);
  void roll_out();
  void kill(Replica& replica);
  void resize(Replica& replica, const Resources& size);
  Vpa& edit_vpa();

  Replica* find(const std::string& uid);
  Totals free_on(const Machine& machine) const;
  std::vector<const Owner*> owners_of(const Pod& pod) const;
  Surroundings surroundings_of(const Pod& pod);
  VpaSettings settings_of(const Vpa& seen) const;
  void note(const std::string& what);

  const Setup setup;
  Time now;
  Time wake;
  std::int64_t version = 0;  ///< Rises with every write.
  std::vector<Machine> machines;
  std::vector<Replica> replicas;
  std::shared_ptr<const Vpa> vpa;
  std::shared_ptr<const Pdb> pdb;
  Bytes usage = 100_Mi;  ///< Of a new pod.
  bool admission_sizes_pods = true;
  Time last_change;  ///< snug's latest resize or eviction.
  Tally tally;
  std::string* story = nullptr;  ///< Where to tell what happens, if anywhere.

 private:
  Pod& edit(Replica& replica);
  Pdb& edit_pdb();
  void use_budget(Replica& replica);

  Reply serve_resize(const Call& call, Replica& replica, bool expects_restart);
  Reply serve_pdb(const Call& call, Replica* replica);

  void keep_replicas();
  void create_pod();
  void schedule(Replica& replica);
  void keep_pdb_status();

  void run_kubelet(Replica& replica);
  void judge_resize(Replica& replica);
  void apply_resize(Replica& replica);
  void start(Replica& replica);

  Dice& dice_;
  Owner deployment_;
  ByName<Owner> replica_sets_;
  std::string revision_;
  int created_ = 0;
  int evicted_and_unreplaced_ = 0;
};

}  // namespace snug::simulation
