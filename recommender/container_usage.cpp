#include <algorithm>
#include <utility>

#include "recommender/container_history.h"

namespace snug {
namespace {

using namespace std::chrono_literals;

/// One sample from a clock far ahead would outweigh all others.
constexpr Duration most_clock_skew = 1h;
/// A start-up does not make a node heavy.
constexpr Duration time_to_settle = 5min;

/// A container that is throttled in a share of its periods wanted more than it got, by up to twice.
Millicores demand(Millicores used, std::optional<double> throttled) {
  return throttled > 0.0 ? scaled(used, 1 / (1 - std::min(*throttled, 0.5))) : used;
}

/// The time that a sample adds to the history. A longer gap is an outage, in which anything may have happened.
Duration time_sampled(Time last, Time at, const RecommenderSettings& settings) {
  return at > last && at - last <= settings.stale_after ? at - last : Duration{};
}

/// The time between the readings of a pod; zero if none has two.
Duration step_of(std::span<const UsageSeries> pods) {
  Duration step = Duration::max();
  for (const UsageSeries& series : pods) {
    for (std::size_t index = 1; index < series.size(); ++index) {
      step = std::min(step, series[index].at - series[index - 1].at);
    }
  }
  return step == Duration::max() ? Duration{} : step;
}

}  // namespace

void ContainerHistory::add_sample(const Pod& pod, const UsageSample& sample, const Treatment& treatment) {
  const PodId id = id_of(pod);
  const auto replica = std::ranges::lower_bound(replicas_, id, {}, &Replica::pod);
  if (replica == replicas_.end() || replica->pod != id || sample.at > last_seen_ + most_clock_skew) {
    return;
  }
  add(*replica, sample, treatment);
  const Container* container = find_container(pod, name_);
  if (container != nullptr && !daemon_set_ && sample.used.memory && is_starting(pod, *container, sample.at)) {
    facts_.needs.start_up.memory.add(*sample.used.memory, sample.at);
  }
}

void ContainerHistory::add(Replica& replica, const UsageSample& sample, const Treatment& treatment) {
  const auto& [cpu, memory] = sample.used;
  const auto count_time = [&]<Unit U>(U used, Time last) {
    const Duration time = time_sampled(last, sample.at, treatment.settings);
    facts_.peaks.sampled.of<U>() += time;
    facts_.total.sampled.of<U>() += daemon_set_ || job_ ? Duration{} : time;
    replica.latest.of<U>() = std::max(used, U(1));
  };
  if (cpu >= 0_m && sample.at > replica.last_sample.cpu) {
    advance_to(sample.at);
    add_reading(facts_.peaks, {.cpu = cpu}, sample.at, job_);
    count_time(*cpu, facts_.last_cpu);
    add_cpu(replica, treatment.algorithm == Algorithm::classic ? *cpu : demand(*cpu, sample.throttled), sample.at,
            treatment.algorithm);
  }
  if (memory >= 0_B && sample.at > replica.last_sample.memory) {
    advance_to(sample.at);
    const Bytes used = std::min(*memory, truncated<Bytes>(most_units));
    classic_.add_memory(replica.window, used, sample.at, treatment.memory_interval());
    if (daemon_set_) {
      replica.hour_peak = std::max({replica.hour_peak, used, 1_B});
      add_to_last_hour(facts_.peaks, {.memory = used}, sample.at);
    } else {
      facts_.week.memory_peak = std::max(facts_.week.memory_peak, std::optional(used));
      add_reading(facts_.peaks, {.memory = used}, sample.at, job_);
    }
    add_reading(facts_.usual_memory, used, sample.at);
    count_time(used, facts_.last_memory);
    replica.last_sample.memory = sample.at;
    facts_.last_memory = std::max(facts_.last_memory, sample.at);
  }
}

void ContainerHistory::add_cpu(Replica& replica, Millicores used, Time at, Algorithm algorithm) {
  if (slot_of(at) > slot_of(facts_.last_cpu)) {
    facts_.load = load_now();
    for (Replica& each : replicas_) {
      each.slot = {};
    }
  }
  const Duration span = replica.last_sample.cpu == loaded_samples_.cpu ? 15s : at - replica.last_sample.cpu;
  if (daemon_set_ && (at < replica.running_since || at - replica.running_since >= time_to_settle)) {
    add_to(replica.sustained, used, span);
  }
  if (!replica.heavy_on_cpu || algorithm == Algorithm::classic) {
    add_to(replica.slot, used, span);
    classic_.add_cpu(used, at);
    facts_.week.cpu_sum += units_of(used);
    facts_.week.cpu_samples += 1;
  }
  replica.last_sample.cpu = at;
  facts_.last_cpu = std::max(facts_.last_cpu, at);
}

/// No HPA scales a DaemonSet or a Job.
void ContainerHistory::add_total() {
  Totals total;
  for (const Replica& replica : replicas_) {
    total = {.cpu = total.cpu + replica.latest.cpu, .memory = total.memory + replica.latest.memory};
  }
  if (!daemon_set_ && !job_ && total != Totals{}) {
    add_days(facts_.total.days,
             {{std::chrono::floor<std::chrono::days>(std::max(facts_.last_cpu, facts_.last_memory)), total}});
  }
}

/// A query gives all pods' readings for the same moments, so a pod that has none in a round did not run then.
void ContainerHistory::end_past_round() {
  add_total();
  for (Replica& replica : replicas_) {
    replica.latest = {};
  }
}

void ContainerHistory::advance_to(Time at) {
  if (facts_.week.open && at < *facts_.week.open + 1h) {
    return;
  }
  sort_by_node(true);
  for (Replica& replica : replicas_) {
    replica.hour_peak = {};
  }
  pods_this_hour_ = std::min(pods_this_hour_, replicas_.size());
  age(facts_.needs, move_on(facts_.week, at));
  summary_ = summarise(facts_.week);
}

Bytes ContainerHistory::memory_peak() const {
  const Bytes by_hours = std::max({summary_.peak, facts_.week.memory_peak.value_or(0_B), facts_.needs.killed_at});
  // The hours lack what a node that was heavy has handed over, a Job's older runs, and what only upstream saw.
  const bool hours_know = !daemon_set_ && !is_of_job() && (!facts_.inherited || summary_.hours == Week::length);
  return hours_know ? by_hours : std::max(by_hours, or_zero<Bytes>(highest_use(facts_.peaks)));
}

void ContainerHistory::add_past(std::span<const UsageSeries> pods, std::span<const std::string> nodes,
                                const Treatment& treatment) {
  const Time known_from = first_sample().value_or(Time::max());
  std::vector<std::pair<const UsageSample*, PodId>> samples;
  for (PodId pod = 0; pod < pods.size(); ++pod) {
    for (const UsageSample& sample : pods[pod]) {
      if (sample.at < known_from) {
        samples.emplace_back(&sample, pod);
      }
    }
  }
  std::ranges::sort(samples, {}, [](const auto& entry) { return entry.first->at; });

  ContainerHistory past(name_, treatment.settings, last_seen_);
  past.daemon_set_ = daemon_set_ || treatment.vpa.target_ref.kind == "DaemonSet";
  past.job_ = job_ || treatment.vpa.target_ref.group == "batch";
  past.classic_ = classic_;
  RecommenderSettings coarse = treatment.settings;
  coarse.stale_after = std::max(coarse.stale_after, step_of(pods));
  const Treatment at_that_step{coarse, treatment.vpa, treatment.policy, treatment.algorithm, treatment.own};
  const Time running_since = replicas(treatment).running_since;
  Time round;
  for (const auto& [sample, pod] : samples) {
    if (std::exchange(round, sample->at) != sample->at) {
      past.end_past_round();
    }
    Replica& replica = past.track(pod);
    if (past.daemon_set_ && replica.node.empty()) {
      const bool known = pod < nodes.size() && !nodes[pod].empty();
      replica.node = known ? nodes[pod] : std::string(unknown_node) + std::to_string(pod);
    }
    past.add(replica, *sample, at_that_step);
    if (past.job_ && sample == &pods[pod].back() && sample->at < running_since) {
      end_run(past.facts_.peaks.runs, std::to_string(pod), pods[pod].front().at, sample->at);
    }
  }
  past.end_past_round();
  past.sort_by_node(true);
  past.place_gone_pods();

  classic_ = past.classic_;
  prepend(facts_.week, past.facts_.week);
  prepend(facts_.peaks, past.facts_.peaks);
  add_days(facts_.total.days, past.facts_.total.days);
  for_each_resource([&]<Unit U>(U) { facts_.total.sampled.of<U>() += past.facts_.total.sampled.of<U>(); });
  snug::merge(facts_.nodes, past.facts_.nodes);
  prepend(facts_.usual_memory, past.facts_.usual_memory);
  summary_ = summarise(facts_.week);
  if (!is_known(facts_.load) && !samples.empty()) {
    facts_.load = past.load_now();
  }
  facts_.last_cpu = std::max(facts_.last_cpu, past.facts_.last_cpu);
  facts_.last_memory = std::max(facts_.last_memory, past.facts_.last_memory);
}

Load ContainerHistory::load_now() const {
  LoadUpdate update(facts_.load);
  for (const Replica& replica : replicas_) {
    update.add(replica.slot);
  }
  return update.result();
}

}  // namespace snug
