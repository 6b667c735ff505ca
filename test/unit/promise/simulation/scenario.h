#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/constraints.h"
#include "model/pod.h"
#include "model/vpa.h"

/// All that is left to chance in one history. It is drawn before the history runs, so both runs meet the same.
namespace snug::promise {

using namespace std::chrono_literals;

/// When the VPA is created.
inline constexpr Time day_one = std::chrono::sys_days(std::chrono::year(2026) / std::chrono::March / 2);
inline constexpr Duration longest_past = 9 * 24h;

/// What runs in one container.
struct Program {
  Container container;    ///< Its size is in each `Release`.
  int memory_swing = 0;   ///< The percentage of its memory that follows the load.
  Bytes leak;             ///< In an hour.
  Bytes cache;            ///< Page cache read in an hour.
  Bytes volume;           ///< What it puts in its memory-backed volume,
  Time volume_filled;     ///< and when.
  Bytes start_up_memory;  ///< Needed for a moment at each start.
  Millicores start_up_cpu;
  Duration start_up_time = 10s;  ///< If it gets all of that CPU.
};

/// One version of the workload, by container.
struct Release {
  Time at;
  std::vector<Resources> written;  ///< In the owner's pod template.
  std::vector<Totals> needs;       ///< Of one of `Scenario::replicas` pods, at a load of 100%.
};

/// A moment that no sample shows.
struct Spike {
  Time at;
  std::size_t container = 0;
  Totals need;
};

struct CronJob {
  Duration period{};
  Duration run_time{};
  bool restarts_containers = false;
};

struct HorizontalScaling {
  Time since;
  Resource resource = Resource::cpu;
  int utilisation = 0;
  int max_replicas = 0;
};

/// Another Deployment under the same quota.
struct Neighbour {
  Resources pod;
  int replicas = 0;
  Duration rollout_every{};  ///< Each time it needs one more pod for a while.
};

/// The nodes, and the others on them.
struct Fleet {
  int nodes = 1;
  Totals node;
  Totals tenant;  ///< One on each node, of priority 0.
  int priority = 0;
  Duration node_takes{};  ///< For a node autoscaler to add one; zero without an autoscaler.
  bool packed = false;    ///< Neighbours take the memory that is not requested, and peak together with the workload.
};

/// A policy engine. Every template passes it.
struct Policy {
  Time since;
  std::optional<Bytes> most_request;  ///< Of one container's memory.
  std::optional<int> most_ratio;      ///< Of its memory limit to that request.
};

/// The VPA and its checkpoints are lost, and come back from a backup.
struct Restore {
  Time backup;
  Time at;
  Duration checkpoints_after{};
};

struct Scenario {
  UpdateMode mode = UpdateMode::initial;
  Time end;
  Duration past{};         ///< How much usage Prometheus has from before the VPA.
  bool runs_first = true;  ///< The pods are older than the VPA.

  std::vector<Program> programs;
  std::vector<Release> releases;  ///< Oldest first.
  int replicas = 1;
  int surge = 1;  ///< With none, a rollout takes one pod down first.
  std::optional<CronJob> cron_job;

  std::vector<int> loads;  ///< In percent, for each hour from `longest_past` before day one.
  bool weekly = false;
  std::vector<Spike> spikes;  ///< Oldest first.

  std::optional<HorizontalScaling> hpa;
  std::optional<int> max_unavailable;  ///< Of the PDB.
  std::vector<LimitRangeItem> limit_ranges;
  std::optional<Resources> quota;
  std::optional<Neighbour> neighbour;
  Fleet fleet;
  std::optional<Policy> policy;
  std::optional<Restore> restore;
};

Scenario draw_scenario(std::uint64_t seed);

/// A week on packed nodes that is just like the one before it, for a workload whose template requests enough.
Scenario draw_repeated_week(std::uint64_t seed);

/// A container's template: as written, with the LimitRange's defaults.
Resources template_size(const Scenario& scenario, const Release& release, std::size_t container);
Resources pod_template_size(const Scenario& scenario, const Release& release);

/// For people.
std::string describe(const Scenario& scenario);
std::string clock_time(Time time);

/// Calls `visit` with the same request or limit of each of `sizes`, for all four.
void for_each_value(const auto& visit, auto&... sizes) {
  visit(sizes.requests.cpu...);
  visit(sizes.requests.memory...);
  visit(sizes.limits.cpu...);
  visit(sizes.limits.memory...);
}

template <Unit U>
U percent_of(U amount, std::int64_t percent) {
  return U(amount.count() * percent / 100);
}

}  // namespace snug::promise
