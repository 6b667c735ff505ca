#pragma once

#include <ostream>
#include <vector>

#include "test/unit/builders.h"
#include "updater/plan.h"

/// A workload to plan for, which can then be moved on to what the plan and the kubelet make of it.
namespace snug::test {

using namespace std::chrono_literals;

struct Scene : Fluent<Scene> {
  Vpa vpa;
  std::vector<Pod> pods;
  Owner owner;
  Node node;
  std::vector<Node> other_nodes;
  Surroundings surroundings;
  std::optional<FailedCreate> failed_create;
  PodMemory memory;  ///< Of every pod.
  Millicores cpu_peak = 1_m;
  std::vector<Hpa> hpas;
  Settings flags;
  UpdaterSettings settings;
  Time windows_open_at;
  bool vpa_deleted = false;

  template <Unit... U>
  Scene with_target(const std::string& name, U... amounts) const {
    return with([&](Scene& s) { s.vpa = VpaBuilder{s.vpa}.with_target(name, amounts...); });
  }
  Scene with_vpa(const auto& change) const {
    return with([&](Scene& s) { s.vpa = change(VpaBuilder{s.vpa}); });
  }
  /// The targets are from snug's recommender, which has a day of history, or less.
  Scene with_history() const;
  Scene young() const;
  /// snug admitted the pods, and has brought them to that size since.
  Scene resized_to(const Container& size) const;
  Scene with_other_node(const Totals& room) const;
  Scene in_mode(UpdateMode mode) const;
  Scene with_policy(const ContainerPolicy& policy) const;
  Scene using_memory(Bytes used, bool rising = false) const;
  /// Its resizes have been seen not to restart anything.
  Scene tried() const;
  Scene with_first_pod(const auto& change) const {
    return with([&](Scene& s) { change(s.pods.front()); });
  }

  // What happens next. Those that name no pod concern the first.
  Scene after(const Plan& plan) const;
  Scene applied() const;
  Scene answered(ResizeCondition::Reason answer) const;
  Scene restarted(Time at) const;
  Scene killed(Time at) const;
  /// The replacement of the pod that was evicted has been admitted, and is starting.
  Scene replaced(Time at) const;
};

/// Ready replicas under mode InPlaceOrRecreate, on a node with room, using 50Mi each.
Scene workload(int replicas, const Container& container);

/// It selects every pod.
Pdb pdb_allowing(int disruptions);

Plan plan(const Scene& scene, Time now, const Budget& budget = {});
Plan plan(const Scene& scene, const Pdb& pdb, Time now);

/// The scene after the plan for `now`.
Scene planned(const Scene& scene, Time now);

/// The size that the plan's one resize or eviction gives `app`.
Resources new_size(const Plan& plan);

/// Equal to a plan with exactly these changes of size, and with `reason` as theirs or, if there are none, as a hold.
struct Expected {
  int resizes = 0;
  int restarts = 0;
  int evictions = 0;
  std::optional<Reason> reason;
};

inline Expected resizes(int pods, Reason reason = Reason::off_target) { return {.resizes = pods, .reason = reason}; }
inline Expected restarts(int pods, Reason reason = Reason::outside_bounds) {
  return {.restarts = pods, .reason = reason};
}
inline Expected evicts(int pods, Reason reason = Reason::outside_bounds) {
  return {.evictions = pods, .reason = reason};
}
inline Expected waits(Reason reason) { return {.reason = reason}; }
inline constexpr Expected changes_nothing;

bool operator==(const Plan& plan, const Expected& expected);
std::ostream& operator<<(std::ostream& out, const Expected& expected);

}  // namespace snug::test

template <>
struct Catch::StringMaker<snug::Plan> {
  static std::string convert(const snug::Plan& plan);
};
