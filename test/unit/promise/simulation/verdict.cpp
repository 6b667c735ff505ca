#include "test/unit/promise/simulation/verdict.h"

#include <algorithm>
#include <array>

#include "model/sizes.h"
#include "recommender/estimate.h"
#include "test/unit/promise/simulation/autoscaler.h"

/// How the two runs are compared.
///
/// Their pods cannot be paired, since an eviction makes new ones and an HPA may hold other counts. Nor can their harms
/// be counted: a leak that is killed less often must not pay for a kill that snug caused. So each single harm in the
/// run with snug has to pass two tests.
///
/// 1. The same pod, at the same moment and with the same need, would have suffered it at its template's size too. For
///    a refusal, all the pods are taken at their templates' sizes. This test is exact, and no timing can blur it.
/// 2. The run without snug suffered too, between the start of what led to the harm and just after it. That start is
///    the hour of the load, the start of a leaking container, or that of a Job. This finds the harm that comes by way
///    of others, as when an HPA holds too few replicas or too many. A harm of the same kind counts, and so does one
///    that cost a pod: a container that is down, or a release that is stuck, meets no load.
///
/// The load is shared among the replicas that are wanted, not those that are Ready, so a disruption that the mode
/// allows hurts no other pod. Its one trace is the quota and the room that the leaving pod holds.
///
/// The causes in `Harm::Cause` other than `need` and `size` are outside the promise. They are counted, not failed.
/// Where past growth holds a release up for long, the two runs no longer run the same release, and test 2 is left out.
namespace snug::promise {
namespace {

constexpr Duration min_history = 24h;

std::string name_of(Harm::Kind kind) {
  return std::array{"killed", "throttled", "refused", "left Pending", "a tenant is preempted", "evicted for memory"}.at(
      static_cast<std::size_t>(kind));
}

bool is_matched(const Harm& harm, const std::vector<Harm>& without) {
  // Pods start and roll out a little sooner or later at other sizes.
  constexpr Duration slack = 10min;
  const auto first = std::ranges::lower_bound(without, hour_of(harm.since), {}, &Harm::at);
  const auto last = std::ranges::upper_bound(without, harm.at + slack, {}, &Harm::at);
  return std::any_of(first, last,
                     [&](const Harm& other) { return other.kind == harm.kind || other.kind != Harm::Kind::throttled; });
}

/// Half as much again as the largest template so far, or as the usual bump of the highest limit that a kill hit.
Bytes most_memory(const Cluster& cluster, std::size_t container) {
  const Bytes hit = cluster.killed_at[container];
  Bytes base = hit > 0_B ? called_for(hit) : 0_B;
  for (const Release& release : cluster.scenario.releases) {
    if (release.at <= cluster.now) {
      base = std::max(base, or_zero<Bytes>(template_size(cluster.scenario, release, container).limits));
    }
  }
  return percent_of(base, 150);
}

/// For a memory request that goes below what the container had, or a new pod's that is below the template's.
void check_lowered_request(Cluster& cluster, Replica& replica, std::size_t container, Bytes request, Bytes original) {
  constexpr Duration time_to_see_eviction = 1min;
  replica.processes[container].seen_when_lowered = cluster.highest_seen(container);
  const std::optional<Time> evicted = cluster.evicted_below_template[container];
  if (evicted && cluster.now > *evicted + time_to_see_eviction && cluster.now < *evicted + 8 * 24h &&
      request < original && !cluster.scenario.quota) {
    cluster.breach("a memory request falls below the template's after an eviction");
  }
}

void check_size(Cluster& cluster, Replica& replica, std::size_t container, const Resources* from, const Resources& to) {
  const Resources original = cluster.template_size_of(replica, container);
  if (exceeds({.limits = original.limits}, to)) {
    cluster.breach("a limit is below the template's");
  }
  if ((to.limits.cpu && !original.limits.cpu) || (to.limits.memory && !original.limits.memory)) {
    cluster.breach("a limit is added");
  }
  if (to.limits.memory > most_memory(cluster, container)) {
    cluster.breach("a memory limit grows by more than half without a kill");
  }
  const bool gives_back = replica.pod.record.resize && replica.pod.record.resize->reason == Reason::room_given_back;
  if (cluster.now < day_one - cluster.scenario.past + min_history &&
      exceeds(from != nullptr && !gives_back ? *from : original, to)) {
    cluster.breach("something falls while the container is young");
  }
  if (cluster.scenario.fleet.packed && to.requests.memory < (from != nullptr ? *from : original).requests.memory) {
    check_lowered_request(cluster, replica, container, *to.requests.memory, *original.requests.memory);
  }
  cluster.tally.raised_limits += exceeds({.limits = to.limits}, original) ? 1 : 0;
}

void run_until(Time end, Cluster& cluster, Autoscaler* snug) {
  for (; cluster.now < end; cluster.advance()) {
    cluster.step();
    if (snug != nullptr) {
      snug->step();
    }
  }
}

void run_with_snug(Time end, Cluster& cluster, const Settings& flags) {
  run_until(day_one, cluster, nullptr);
  Autoscaler snug(cluster, flags);
  cluster.on_size = std::bind_front(check_size, std::ref(cluster));
  run_until(end, cluster, &snug);
  cluster.webhook = nullptr;
}

std::vector<Breach> breaches_in(const Cluster& with, const Cluster& without) {
  std::vector<Breach> breaches;
  const auto add = [&](const Breach& breach) {
    if (std::ranges::find(breaches, breach.what, &Breach::what) == breaches.end()) {
      breaches.push_back(breach);
    }
  };
  std::ranges::for_each(with.breaches, add);
  for (const Harm& harm : with.harms) {
    if (harm.cause == Harm::Cause::size) {
      add({name_of(harm.kind) + " for its size", harm.at});
    } else if (harm.cause == Harm::Cause::need && !with.tally.kept_out_for_long && !is_matched(harm, without.harms)) {
      add({name_of(harm.kind) + " only with snug", harm.at});
    }
  }
  return breaches;
}

/// Of the template's requests.
PerResource<double> shares_requested(const Cluster& cluster) {
  Resources has;
  Resources original;
  for (const Replica& replica : cluster.replicas) {
    for (std::size_t i = 0; i < replica.processes.size(); ++i) {
      has = sum(has, replica.pod.containers[i].resources);
      original = sum(original, cluster.template_size_of(replica, i));
    }
  }
  PerResource<double> shares{1, 1};
  for_each_resource([&]<Unit U>(U) {
    if (!cluster.replicas.empty()) {
      shares.of<U>() = units_of(*has.requests.of<U>()) / units_of(*original.requests.of<U>());
    }
  });
  return shares;
}

std::vector<Feature> features_of(const Scenario& scenario) {
  const auto any_program = [&](const auto& has) { return std::ranges::any_of(scenario.programs, has); };
  const auto any_release = [&](const auto& differs) {
    return std::ranges::adjacent_find(scenario.releases, [&](const Release& before, const Release& after) {
             return differs(before.written[0], after.written[0]);
           }) != scenario.releases.end();
  };
  const std::vector<Resources>& first = scenario.releases.front().written;
  const auto& hpa = scenario.hpa;
  const auto& quota = scenario.quota;
  return {
      {"mode Initial", scenario.mode == UpdateMode::initial},
      {"mode Recreate", scenario.mode == UpdateMode::recreate},
      {"mode InPlace", scenario.mode == UpdateMode::in_place},
      {"mode InPlaceOrRecreate", scenario.mode == UpdateMode::in_place_or_recreate},
      {"more than eight days", scenario.end > day_one + 8 * 24h},
      {"a history at the start", scenario.past >= min_history},
      {"a new workload", !scenario.runs_first},
      {"three containers", first.size() == 3},
      {"a Guaranteed pod", std::ranges::all_of(first, [](const auto& each) { return each.requests == each.limits; })},
      {"no limits", first[0].limits == Amounts{}},
      {"a raised template", any_release([](const auto& before, const auto& after) { return exceeds(after, before); })},
      {"a lowered template", any_release([](const auto& before, const auto& after) { return exceeds(before, after); })},
      {"an HPA on CPU", hpa && hpa->resource == Resource::cpu},
      {"an HPA on memory", hpa && hpa->resource == Resource::memory},
      {"a quota on requests", quota && quota->requests != Amounts{}},
      {"a quota on limits", quota && quota->limits != Amounts{}},
      {"a neighbour", scenario.neighbour.has_value()},
      {"a LimitRange", !scenario.limit_ranges.empty()},
      {"a policy", scenario.policy.has_value()},
      {"a restore", scenario.restore && scenario.restore->at < scenario.end},
      {"a priority above the tenants'", scenario.fleet.priority > 0},
      {"packed nodes", scenario.fleet.packed},
      {"a weekly load", scenario.weekly},
      {"a spike", !scenario.spikes.empty()},
      {"a leak", any_program([](const Program& each) { return each.leak > 0_B; })},
      {"page cache", any_program([](const Program& each) { return each.cache > 0_B; })},
      {"a start-up peak", any_program([](const Program& each) { return each.start_up_memory > 0_B; })},
      {"a memory-backed volume", any_program([](const Program& each) { return each.volume > 0_B; })},
      {"a probe", any_program([](const Program& each) { return each.container.has_liveness_probe; })},
  };
}

std::vector<Feature> events_in(const Cluster& with, const Cluster& without) {
  const auto suffers = [&](Harm::Kind kind) { return std::ranges::count(without.harms, kind, &Harm::kind) > 0; };
  const auto excused = [&](Harm::Cause cause) { return std::ranges::count(with.harms, cause, &Harm::cause) > 0; };
  return {
      {"a pod that waits for a node", with.tally.waits_for_node > 0},
      {"an added node", with.tally.added_nodes > 0},
      {"a first refusal by a policy", excused(Harm::Cause::first_try)},
      {"no room after a kill's raise", excused(Harm::Cause::kill_raise)},
      {"no room after past growth", excused(Harm::Cause::past_growth)},
      {"no room after past growth, for over an hour", with.tally.kept_out_for_long},
      {"an eviction for memory at a new peak", excused(Harm::Cause::new_peak)},
      {"an eviction for memory without snug", suffers(Harm::Kind::evicted)},
      {"a resize", with.tally.resizes > 0},
      {"a restart for a resize", with.tally.restarts > 0},
      {"an eviction", with.tally.evictions > 0},
      {"a disruption under a PDB", with.tally.disruptions_under_pdb > 0},
      {"a raised limit", with.tally.raised_limits > 0},
      {"a change of replicas", with.tally.scalings > 0},
      {"three finished Jobs", with.tally.finished_jobs >= 3},
      {"fewer kills with snug", with.tally.oom_kills < without.tally.oom_kills},
      {"an OOM kill without snug", without.tally.oom_kills > 0},
      {"a probe kill without snug", without.tally.probe_kills > 0},
      {"throttling without snug", suffers(Harm::Kind::throttled)},
      {"a refusal without snug", suffers(Harm::Kind::refused)},
      {"no harm without snug", without.harms.empty()},
  };
}

std::string last_lines(const std::vector<std::string>& lines, std::size_t most) {
  std::string text = lines.size() > most ? "...\n" : "";
  for (std::size_t i = lines.size() - std::min(most, lines.size()); i < lines.size(); ++i) {
    text += lines[i] + "\n";
  }
  return text;
}

}  // namespace

Judgement judge_history(const Scenario& scenario, const Settings& flags) {
  Cluster without(scenario, nullptr);
  Cluster with(scenario, nullptr);
  run_until(scenario.end, without, nullptr);
  run_with_snug(scenario.end, with, flags);
  const PerResource<double> shares = shares_requested(with);
  Judgement judgement{breaches_in(with, without), features_of(scenario), std::min(shares.cpu, shares.memory) <= 0.7,
                      with.tally.evictions_for_memory, shares.memory};
  std::ranges::copy(events_in(with, without), std::back_inserter(judgement.features));
  return judgement;
}

std::string story_of(const Scenario& scenario, const Settings& flags, Time until) {
  std::vector<std::string> lines_without;
  std::vector<std::string> lines_with;
  Cluster without(scenario, &lines_without);
  Cluster with(scenario, &lines_with);
  run_until(until + 1s, without, nullptr);
  run_with_snug(until + 1s, with, flags);
  return describe(scenario) + "\nWithout snug:\n" + last_lines(lines_without, 15) + "\nWith snug:\n" +
         last_lines(lines_with, 100);
}

}  // namespace snug::promise
