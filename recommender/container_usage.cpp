#include <algorithm>
#include <cmath>

#include "recommender/container_history.h"

namespace snug {
namespace {

using namespace std::chrono_literals;

/// One sample from a clock far ahead would outweigh all others.
constexpr Duration most_clock_skew = 1h;
/// A DaemonSet is sized for this share of its pods; the rest grow on their own when killed.
constexpr double daemon_set_share = 0.9;

/// A container that is throttled in a share of its periods wanted more than it got, by up to twice.
Millicores demand(Millicores used, std::optional<double> throttled) {
  return throttled > 0.0 ? scaled(used, 1 / (1 - std::min(*throttled, 0.5))) : used;
}

/// Slots end on their boundary, as a sample tells of the time before it.
auto slot_of(Time at) { return (at.time_since_epoch() - 1ms) / load_slot; }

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
  if (cpu >= 0_m && sample.at > replica.last_sample.cpu) {
    advance_to(sample.at);
    add_reading(facts_.peaks, {.cpu = cpu}, sample.at, job_);
    facts_.peaks.sampled.cpu += time_sampled(facts_.last_cpu, sample.at, treatment.settings);
    add_cpu(replica, treatment.algorithm == Algorithm::classic ? *cpu : demand(*cpu, sample.throttled), sample.at);
  }
  if (memory >= 0_B && sample.at > replica.last_sample.memory) {
    advance_to(sample.at);
    const Bytes used = std::min(*memory, truncated<Bytes>(most_units));
    classic_.add_memory(replica.window, used, sample.at, treatment.memory_interval());
    add_memory_peak(replica, used);
    add_reading(facts_.peaks, {.memory = used}, sample.at, job_);
    facts_.peaks.sampled.memory += time_sampled(facts_.last_memory, sample.at, treatment.settings);
    replica.last_sample.memory = sample.at;
    facts_.last_memory = std::max(facts_.last_memory, sample.at);
  }
}

void ContainerHistory::add_cpu(Replica& replica, Millicores used, Time at) {
  if (slot_of(at) > slot_of(facts_.last_cpu)) {
    facts_.load = load_now();
    for (Replica& each : replicas_) {
      each.slot = {};
    }
  }
  const bool first = replica.last_sample.cpu == loaded_samples_.cpu;
  add_to(replica.slot, used, first ? 15s : at - replica.last_sample.cpu);
  classic_.add_cpu(used, at);
  facts_.week.cpu_sum += units_of(used);
  facts_.week.cpu_samples += 1;
  replica.last_sample.cpu = at;
  facts_.last_cpu = std::max(facts_.last_cpu, at);
}

void ContainerHistory::add_memory_peak(Replica& replica, Bytes used) {
  if (daemon_set_) {
    replica.hour_peak = std::max(replica.hour_peak, to_log(units_of(used)));
  } else {
    facts_.week.memory_peak = std::max(facts_.week.memory_peak, std::optional(used));
  }
}

void ContainerHistory::advance_to(Time at) {
  if (facts_.week.open && at < *facts_.week.open + 1h) {
    return;
  }
  facts_.week.memory_peak = open_memory_peak();
  for (Replica& replica : replicas_) {
    replica.hour_peak = 0;
  }
  age(facts_.needs, move_on(facts_.week, at));
  summary_ = summarise(facts_.week);
}

std::optional<Bytes> ContainerHistory::open_memory_peak() const {
  if (!daemon_set_ || !facts_.week.open) {
    return facts_.week.memory_peak;
  }
  // Pods that have not reported yet count as low, lest the busiest stand for all early in the hour.
  std::vector<LogAmount> peaks;
  peaks.reserve(replicas_.size());
  for (const Replica& replica : replicas_) {
    if (replica.last_sample.memory > loaded_samples_.memory && replica.last_sample.memory >= *facts_.week.open - 1h) {
      peaks.push_back(replica.hour_peak);
    }
  }
  const auto rank = static_cast<std::ptrdiff_t>(std::ceil(daemon_set_share * static_cast<double>(peaks.size()))) - 1;
  if (rank < 0) {
    return facts_.week.memory_peak;
  }
  std::ranges::nth_element(peaks, peaks.begin() + rank);
  return std::max(facts_.week.memory_peak, std::optional(truncated<Bytes>(from_log(peaks[rank]))));
}

void ContainerHistory::add_past(std::span<const UsageSeries> pods, const Treatment& treatment) {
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
  past.daemon_set_ = daemon_set_;
  past.job_ = job_ || treatment.vpa.target_ref.group == "batch";
  past.classic_ = classic_;
  RecommenderSettings coarse = treatment.settings;
  coarse.stale_after = std::max(coarse.stale_after, step_of(pods));
  const Treatment at_that_step{coarse, treatment.vpa, treatment.policy, treatment.algorithm, treatment.own};
  const Time running_since = replicas(treatment).running_since;
  for (const auto& [sample, pod] : samples) {
    past.add(past.track(pod), *sample, at_that_step);
    if (past.job_ && sample == &pods[pod].back() && sample->at < running_since) {
      end_run(past.facts_.peaks.runs, std::to_string(pod), pods[pod].front().at, sample->at);
    }
  }
  past.facts_.week.memory_peak = past.open_memory_peak();

  classic_ = past.classic_;
  prepend(facts_.week, past.facts_.week);
  prepend(facts_.peaks, past.facts_.peaks);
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
