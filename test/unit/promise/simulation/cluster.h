#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "model/owner.h"
#include "model/usage.h"
#include "test/unit/promise/simulation/demand.h"
#include "updater/execution.h"

/// One namespace over days, from one event to the next. It shares no rule with snug, and so can judge it.
namespace snug::promise {

/// What the promise is about.
struct Harm {
  enum class Kind : std::uint8_t { killed, throttled, refused, pending, preempts, evicted };
  enum class Cause : std::uint8_t {
    need,         ///< The template's size would have fared no better.
    size,         ///< At its template's size, this very pod would have been spared at this very moment.
    turnover,     ///< A pod that was on its way out still held its quota or its room.
    kill_raise,   ///< The quota or the room went to a memory limit that a kill had called for.
    past_growth,  ///< It went to pods that had grown while nobody needed it.
    first_try,    ///< A policy refused the size, which nothing could have told beforehand.
    new_peak,     ///< The use was above any that had been seen when the request fell.
  };

  Kind kind{};
  Time since;  ///< When what led to it began.
  Time at;
  Cause cause{};
};

inline Harm::Cause size_if(bool template_suffices) { return template_suffices ? Harm::Cause::size : Harm::Cause::need; }

/// A promise of snug's that was broken.
struct Breach {
  std::string what;
  Time at;
};

/// What happened, to show that the histories reach what they are meant to.
struct Tally {
  int resizes = 0;
  int restarts = 0;
  int evictions = 0;
  int evictions_for_memory = 0;
  int disruptions_under_pdb = 0;
  int raised_limits = 0;
  int oom_kills = 0;
  int probe_kills = 0;
  int scalings = 0;
  int finished_jobs = 0;
  int added_nodes = 0;
  int waits_for_node = 0;
  bool kept_out_for_long = false;  ///< By past growth.
};

/// The ReplicaSet of one release, or one Job.
struct PodSet {
  Owner owner;
  const Release* release = nullptr;
  Time began;
  int wanted = 0;
  int failures = 0;
};

/// What only the node knows of a container.
struct Process {
  enum class State : std::uint8_t { waiting, starting, running };

  State state = State::waiting;
  Time starts;
  int crashes = 0;
  Time throttled_in;        ///< The last hour in which that was noted.
  Bytes seen_when_lowered;  ///< The highest use in any pod, as it stood when snug last took memory from its request.
  Bytes evicted_using;
};

struct Replica {
  Pod pod;
  PodSet* set = nullptr;
  std::vector<Process> processes;
  std::optional<Time> resize_due;
  bool going_down = false;  ///< For its resize.
  bool evicted = false;
  Time may_wait_until;  ///< While it has no node.
  Time gone_at;         ///< Once it is being deleted.

  bool serves() const { return pod.ready && !pod.deleting && !going_down; }
  bool finished() const { return pod.phase == Phase::succeeded || pod.phase == Phase::failed; }
  bool live() const { return !pod.deleting && !finished(); }
};

/// The usual bump, rounded up.
inline Bytes called_for(Bytes killed_at) { return std::max(percent_of(killed_at, 120), killed_at + 100_Mi) + 1_Mi; }

/// A size at which to count a pod against the quota. Each adds some of what the pod has to the one before.
enum class Sized : std::uint8_t { as_template, with_kill_raises, with_past_growth, as_it_is };

class Cluster {
 public:
  /// `story`, if any, gets what happens.
  Cluster(const Scenario& drawn, std::vector<std::string>* story);

  /// Lets the kubelets, the scheduler and the built-in controllers do what is due.
  void step();
  /// False while `at` is ahead, in which case the next step is no later.
  bool due(Time at);
  void advance();

  /// Answers as the API server does.
  Reply serve(const Call& call);

  /// Empty unless the container runs.
  std::optional<UsageSample> sample(const Replica& replica, std::size_t container) const;
  Resources template_size_of(const Replica& replica, std::size_t container) const;
  Resources quota_used(Sized sized = Sized::as_it_is) const;
  const Node* node_of(const Replica& replica) const;
  /// What the neighbour's next rollout will need.
  Resources neighbour_need() const;
  /// The use that snug has been shown, in the last eight days.
  void note_seen(std::size_t container, Bytes used, Time at);
  Bytes highest_seen(std::size_t container) const;

  void tell(const auto& what) {
    if (story_ != nullptr) {
      story_->push_back(clock_time(now) + "  " + what());
    }
  }
  void breach(const std::string& what);

  const Scenario& scenario;
  Time now;
  std::int64_t version = 0;  ///< Rises with every write.
  std::deque<Node> nodes;
  Owner owner;  ///< The Deployment or the CronJob.
  std::list<Replica> replicas;
  std::optional<Pdb> pdb;
  std::vector<Hpa> hpas;
  std::optional<FailedCreate> failed_create;

  /// The mutating webhook, if there is one.
  std::function<void(Replica&)> webhook;
  /// Sees each size that a container is about to get. `from` is the one in force, and null for a new pod.
  std::function<void(Replica&, std::size_t container, const Resources* from, const Resources& to)> on_size;

  std::vector<Harm> harms;
  std::vector<Breach> breaches;
  std::vector<Bytes> killed_at;                             ///< By container: the highest limit that a kill hit.
  std::vector<std::optional<Time>> evicted_below_template;  ///< By container: the first time, for memory.
  Tally tally;

 private:
  // The built-in controllers.
  void release_what_is_due();
  PodSet& add_set(const char* group, const char* kind);
  void start_jobs();
  void scale();
  int utilisation_with(int count) const;
  void roll();
  void keep_replicas(PodSet& set);
  void create_pod(PodSet& set);
  void remove(Replica& replica);
  void remove_gone_pods();
  void roll_neighbour();
  void keep_pdb_status();

  // The scheduler and the node autoscaler.
  void add_node(const Totals& tenant);
  void charge_nodes();
  Totals requests_of(const Replica& replica, Sized sized) const;
  /// With the workload's pods as `others`, and without `replica` itself.
  bool holds(const Node& node, const Replica& replica, Sized own, Sized others) const;
  Harm::Cause why_no_room(const Replica& replica) const;
  void schedule(Replica& replica);
  void wait_for_room(Replica& replica);
  void scale_nodes();

  // The API server.
  Pod& edit(Replica& replica);
  bool admits(Replica& replica);
  bool policy_allows(const Pod& pod) const;
  void refuse_by_policy();
  Resources charge_of(const Replica& replica, Sized sized) const;
  bool fits_quota(const Resources& more, Sized sized) const;
  /// `replica` is null for the neighbour's pod.
  void refuse(const Replica* replica);
  Reply serve_resize(const Call& call, Replica& replica);
  Reply serve_eviction(Replica& replica);
  void disrupt(const Replica& replica);

  // The kubelet.
  Activity activity_of(const Replica& replica, std::size_t container) const;
  void run_kubelet(Replica& replica);
  bool has_room_for_resize(const Replica& replica) const;
  bool grows_beyond_kills(const Replica& replica) const;
  void apply_resize(Replica& replica);
  void start(Replica& replica, std::size_t container);
  void boot(Replica& replica, std::size_t container);
  void meet(Replica& replica, std::size_t container, const Totals& need);
  void kill(Replica& replica, std::size_t container, bool for_memory, bool by_size);
  void end_run(Replica& replica, std::size_t container, int exit_code);
  void finish(Replica& replica, Phase phase);
  void strike_spikes();
  void hurt(const Harm& harm);

  // A node that runs out of memory.
  Bytes memory_needed(const Replica& replica, std::size_t container) const;
  Bytes need_above_request(const Replica& replica, Sized sized) const;
  void relieve_pressure(Node& node);
  void evict_for_memory(Replica& replica, bool template_suffices);

  std::vector<std::string>* story_;
  std::vector<std::vector<Bytes>> seen_;  ///< By container, for each hour from `longest_past` before day one.
  Time wake_;
  Time hour_;  ///< The last one that has begun.
  std::size_t released_ = 0;
  std::size_t spiked_ = 0;
  std::deque<PodSet> sets_;
  int created_ = 0;
  Time retry_at_ = Time::max();
  std::optional<Time> refused_by_policy_since_;
  std::optional<Time> refused_for_growth_since_;
  int unreplaced_ = 0;           ///< Evicted pods whose replacements have yet to be admitted.
  std::vector<Totals> tenants_;  ///< By node.
  std::optional<Time> node_due_;
  bool refused_ = false;  ///< No pod is tried until the quota has more room, or the next hour.
  Time next_job_;
  Time neighbour_rolls_at_;
  bool neighbour_surges_ = false;
  Replica dry_run_;
};

}  // namespace snug::promise
