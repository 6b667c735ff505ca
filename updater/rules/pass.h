#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "updater/change.h"
#include "updater/plan.h"
#include "updater/progress.h"

namespace snug::planning {

using namespace std::chrono_literals;

inline constexpr Duration floor_lasts = 24h;

/// Why a change cannot be made in place.
struct Obstacle {
  Reason reason{};
  std::string detail;
  std::string container;  ///< Empty for all.
  std::optional<Resource> resource;
  Time evict_from;
  std::optional<Change> wanted;
};

/// One live pod, and what the plan has found out about it so far.
struct Candidate {
  const Member* member = nullptr;
  const Pod* pod = nullptr;
  Sizes spec;
  Progress progress = Progress::settled;
  PodRecord record;
  bool noted = false;  ///< `record` has news that must be stored.
  bool taken = false;  ///< It has its action, or must have none.
  std::optional<Surroundings> surroundings;
  std::vector<Hold> holds;

  bool assessed = false;
  std::vector<std::string> following;
  Changes free;
  Changes restarting;
  std::vector<Obstacle> obstacles;
};

/// The pods of one direct owner, which is what `minReplicas` and the eviction tolerance count.
struct Group {
  int wanted = 0;
  int live = 0;
  int running = 0;
  int ready = 0;  ///< These two leave out pods that snug is disrupting.
  int disrupted = 0;
  int soaking = 0;
  bool rolling_out = false;
};

/// One plan in the making.
struct Pass {
  const Workload& workload;
  const Vpa& vpa;
  const Budget& budget;
  const UpdaterSettings& settings;
  Time now;

  WorkloadRecord record;
  Allowance allowance;
  std::vector<Candidate> candidates;
  std::map<std::optional<OwnerRef>, Group> groups;
  ByName<int> evictions_by_pdb;
  std::vector<const Pdb*> written_pdbs;   ///< A second write in one plan would only conflict.
  std::vector<const Node*> filled_nodes;  ///< A pod has taken what room they had.
  std::optional<Time> trial_until;
  Plan plan;
};

/// Whether the VPA lets snug change running pods at all, by resizing, and by evicting.
bool updates_pods(const Vpa& vpa);
bool resizes_pods(const Vpa& vpa);
bool evicts_pods(const Vpa& vpa);

bool is_paused(const Workload& workload, Time now);
const PodTemplate* template_of(const Member& member);
const Surroundings& surroundings_of(const Pass& pass, Candidate& candidate);
const PodMemory& memory_of(const Member& member);
Group& group_of(Pass& pass, const Candidate& candidate);

/// Empty if there is none, or it has expired.
const Resources& floor_of(const ByName<Floor>& floors, std::string_view container, Time now);
void raise_floor(ByName<Floor>& floors, const std::string& container, const Resources& size, Reason reason, Time now);

void look_again(Pass& pass, Time at);

/// True while `until` is ahead, in which case the plan is looked at again then.
bool waits_until(Pass& pass, Time until);

Hold held(Reason reason, std::string detail = {});
void hold(Candidate& candidate, Hold why);
void hold(Candidate& candidate, std::span<const Cut> cuts);

/// Adds the pod's one action.
Action& act(Pass& pass, Candidate& candidate, Action::Kind kind, Reason reason, std::string evidence = {});

/// Adds a resize to `to`, with the record that lets later plans follow it up.
Action& resize(Pass& pass, Candidate& candidate, Sizes to, Reason reason, std::string evidence);

}  // namespace snug::planning
