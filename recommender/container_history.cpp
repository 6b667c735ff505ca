#include "recommender/container_history.h"

#include <algorithm>
#include <functional>

#include "model/kill.h"
#include "model/resize_cost.h"
#include "recommender/inherit.h"

namespace snug {
namespace {

using namespace std::chrono_literals;

/// A kill older than this when first seen may have hit any limit.
constexpr Duration oldest_kill = 24h;
constexpr Duration save_interval = 10min;
/// A probe that fails later than this has found something other than a slow start.
constexpr Duration slowest_start = 10min;

Time last_sample_in(const CheckpointExtras& facts) { return std::max(facts.last_cpu, facts.last_memory); }
Time last_event_in(const CheckpointExtras& facts) { return std::max(facts.last_kill, facts.last_eviction); }

/// Whatever the mode, since mode Off also asks what another would give.
PerResource<bool> free_changes(const Pod& pod, const Container& container, const Treatment& treatment) {
  return {.cpu = can_change_freely(pod, container, Resource::cpu, treatment.vpa.record, treatment.settings),
          .memory = can_change_freely(pod, container, Resource::memory, treatment.vpa.record, treatment.settings)};
}

}  // namespace

ContainerHistory::ContainerHistory(std::string name, const RecommenderSettings& settings, Time now)
    : name_(std::move(name)), classic_(settings.estimate), last_seen_(now) {}

bool ContainerHistory::observe(const Pod& pod, const Container& container, const PodSituation& situation,
                               const Treatment& treatment, Time now) {
  if (!accepts_runtime_class(pod, treatment.settings)) {
    return false;
  }
  last_seen_ = now;
  daemon_set_ = situation.daemon_set;
  job_ = is_owned_by(pod, "batch", "Job");
  const Template origin = template_of(pod, container, situation.pod_template, situation.limit_ranges);
  facts_.sidecar = container.kind == ContainerKind::native_sidecar;
  if (pod.created >= facts_.newest_pod) {
    facts_.newest_pod = pod.created;
    facts_.needs.probed = probed_cpu(container, origin);
  }

  Replica& replica = track(id_of(pod));
  if (daemon_set_ && replica.node.empty()) {
    replica.node = pod.node;
    pods_this_hour_ = std::max(pods_this_hour_, replicas_.size());
  }
  const Amounts& requests = (container.before_boost ? *container.before_boost : container.resources).requests;
  replica.requested = {.cpu = requests.cpu.value_or(0_m), .memory = requests.memory.value_or(0_B)};
  replica.memory_limit = container.resources.limits.memory.value_or(Bytes::max());
  replica.free = free_changes(pod, container, treatment);
  replica.running_since = is_live(pod) ? container.status.running_since.value_or(Time::max()) : Time::max();
  replica.runtime_need = runtime_need(container, origin, treatment.in_ratio(Resource::memory));
  if (replica.runtime_need != facts_.needs.runtime) {
    take_runtime_need();
  }

  const Termination* run = last_run(container);
  if (run != nullptr && job_ && pod.phase == Phase::succeeded) {
    end_run(facts_.peaks.runs, pod.owner->name, run->started, std::min(run->finished, now + 1h));
  }
  if (run == nullptr || run->finished <= replica.last_run || now - run->finished > oldest_kill) {
    return false;
  }
  replica.last_run = run->finished;
  facts_.last_run = std::max(facts_.last_run, std::min(run->finished, now + 1h));
  if (run->oom_killed) {
    const Cause cause = cause_of(*run, pod, container, situation.node_out_of_memory);
    add_kill(replica, pod, container, origin, cause == Cause::node, treatment);
  }
  return run->oom_killed;
}

/// The newest pod's class is the workload's. A change starts a new history, in which older pods have no part.
bool ContainerHistory::accepts_runtime_class(const Pod& pod, const RecommenderSettings& settings) {
  if (facts_.runtime_class && *facts_.runtime_class != pod.runtime_class) {
    if (pod.created <= facts_.newest_pod || !is_live(pod)) {
      return false;
    }
    const bool inherited = facts_.inherited;
    *this = ContainerHistory(name_, settings, last_seen_);
    facts_.inherited = inherited;
  }
  facts_.runtime_class = pod.runtime_class;
  return true;
}

ContainerHistory::Replica& ContainerHistory::track(PodId pod) {
  const auto found = std::ranges::lower_bound(replicas_, pod, {}, &Replica::pod);
  if (found != replicas_.end() && found->pod == pod) {
    return *found;
  }
  const auto index = found - replicas_.begin();
  if (replicas_.size() == replicas_.capacity()) {
    replicas_.reserve(replicas_.size() + replicas_.size() / 8 + 1);
  }
  return *replicas_.insert(replicas_.begin() + index,
                           {.pod = pod, .last_sample = loaded_samples_, .last_run = forgotten_runs_});
}

void ContainerHistory::take_runtime_need() {
  facts_.needs.runtime = std::ranges::max_element(replicas_, {}, &Replica::runtime_need)->runtime_need;
}

void ContainerHistory::keep_only(std::span<const PodId> pods) {
  const auto gone = [&](const Replica& replica) { return !std::ranges::binary_search(pods, replica.pod); };
  sort_by_node(false);
  if (std::ranges::any_of(replicas_, gone)) {
    forgotten_runs_ = facts_.last_run;
    std::erase_if(replicas_, gone);
    replicas_.shrink_to_fit();
    if (!replicas_.empty()) {
      take_runtime_need();
    }
  }
  for (Replica& replica : replicas_) {
    replica.latest = replica.running_since == Time::max() ? Totals{} : replica.latest;
  }
  add_total();
  if (replicas_.empty() && !pods.empty()) {
    // The pods of its class are gone, as after a rollback, so those that are left may take over.
    facts_.newest_pod = {};
  }
}

void ContainerHistory::add_kill(Replica& replica, const Pod& pod, const Container& container, const Template& origin,
                                bool by_node, const Treatment& treatment) {
  const Termination& run = *last_run(container);
  const Time at = std::min(run.finished, last_seen_);
  const std::optional<Bytes> limit = size_during(run, pod.record, container).limits.memory;
  // The request too may have been raised in answer to this very kill.
  const Bytes request =
      std::min(resources_in_force(container).requests.memory.value_or(0_B), limit.value_or(Bytes::max()));
  facts_.last_kill = std::max(facts_.last_kill, at);
  facts_.request_at_kill = request;

  const bool shared = !by_node && !daemon_set_;
  if ((shared || treatment.algorithm == Algorithm::classic) &&
      at >= replica.last_sample.memory - treatment.memory_interval()) {
    const Bytes needed = bumped(std::max(request, replica.window.usage_peak), treatment.policy, treatment.settings);
    classic_.add_kill(replica.window, needed, at, treatment.memory_interval());
  }
  if (limit && !by_node && daemon_set_) {
    add_own_kill(facts_.nodes.heavy[replica.node], *limit, origin, treatment, at);
  } else if (limit && !by_node) {
    add_to_day(facts_.peaks, {.memory = limit}, at);
  }
  if (!shared) {
    return;
  }
  Needs& needs = facts_.needs;
  const bool capped = limit && treatment.caps_kills();
  if (capped) {
    cap_kills(needs.kill_cap, origin, *limit, at);
  }
  const Bytes used = limit.value_or(replica.window.usage_peak);
  const Bytes needed = bumped(used, treatment.policy, treatment.settings);
  const Bytes most = capped ? most_under(needs.kill_cap, treatment.in_ratio(Resource::memory)) : Bytes::max();
  snug::add_kill(needs, used, std::min(needed, most));
  if (limit) {
    call_for(needs.kill_limit, capped ? std::min(needed, needs.kill_cap.limit) : needed, at);
  }
  if (ended_starting(run)) {
    needs.start_up.memory.add(std::min(used, most), at);
  }
}

void ContainerHistory::add_eviction(Bytes used, Time at, std::string_view node, const Treatment& treatment) {
  if (at <= facts_.last_eviction || at > last_seen_ + oldest_kill || at < last_seen_ - oldest_kill) {
    return;
  }
  facts_.last_eviction = at;
  const bool own = daemon_set_ && !node.empty();
  add_to_day(own ? facts_.nodes.heavy[std::string(node)].days : facts_.peaks.days, {.memory = used}, at);
  const Bytes needed = bumped(used, treatment.policy, treatment.settings);
  MemoryWindow window;
  classic_.add_kill(window, needed, at, treatment.memory_interval());
  if (!daemon_set_) {
    snug::add_kill(facts_.needs, used, needed);
  }
}

/// The kubelet's Event may arrive before the container has ended, or after it is back.
void ContainerHistory::add_probe_kill(const Pod& pod, const Container& container, Time at) {
  const Termination* run = last_run(container);
  const bool ended = run != nullptr && at <= run->finished;
  const std::optional<Time> started = ended ? run->started : container.status.running_since;
  if (at <= last_probe_kill_ || !started || at < *started || at - *started > slowest_start) {
    return;
  }
  last_probe_kill_ = std::min(at, last_seen_ + 1h);
  const Resources size = ended ? size_during(*run, pod.record, container) : resources_in_force(container);
  add_slow_start(facts_.needs, size.limits.cpu, last_seen_);
}

Estimates ContainerHistory::estimate(const Treatment& treatment, const SizeInUse& in_use) const {
  Estimates classic = classic_.estimate(treatment.settings.estimate);
  if (treatment.algorithm == Algorithm::classic) {
    return classic;
  }
  if (!facts_.nodes.heavy.empty()) {
    // The histogram has the memory of the heavy nodes too.
    lower_to(classic.memory, scaled(or_zero<Bytes>(highest_use(facts_.peaks)), 1 + treatment.settings.estimate.margin));
  }
  return steady_estimate(summary_, facts_.week.memory_peak, classic, in_use);
}

Replicas ContainerHistory::replicas(const Treatment& treatment) const {
  const bool resizes = resizes_pods(treatment.vpa);
  if (replicas_.empty()) {
    // An ordinary pod stands in, so that the target stays put between a Job's runs.
    const Pod ordinary{.containers = {{.name = name_, .resources = {.requests = {.cpu = 1_m}}}}};
    return {.free = resizes ? free_changes(ordinary, ordinary.containers.front(), treatment) : PerResource<bool>{}};
  }
  Replicas all{.least_limit = Bytes::max(), .free = {resizes, resizes}};
  for (const Replica& replica : replicas_) {
    const Totals shared = facts_.nodes.heavy.contains(replica.node) ? Totals{} : replica.requested;
    for_each_resource([&]<Unit U>(U) {
      all.requested.of<U>() = std::max(all.requested.of<U>(), shared.of<U>());
      all.free.of<U>() = all.free.of<U>() && replica.free.of<U>();
    });
    all.least_limit = std::min(all.least_limit, replica.memory_limit);
    all.running_since = std::min(all.running_since, replica.running_since);
  }
  return all;
}

Checkpoint ContainerHistory::save() const {
  Checkpoint checkpoint{.container = name_, .classic = classic_.save(), .extras = facts_};
  checkpoint.extras->load = load_now();
  return checkpoint;
}

void ContainerHistory::load(const Checkpoint& checkpoint, Time now) {
  classic_.load(checkpoint.classic, now);
  facts_ = checkpoint.extras.value_or(CheckpointExtras{.inherited = true});
  // Upstream rewrites the status and leaves the annotation, so it has had this history if the status is newer.
  const Time last = classic_.last_sample().value_or(Time{});
  const bool upstream_wrote = last > facts_.last_cpu;
  if (upstream_wrote) {
    facts_.inherited = true;
    facts_.last_cpu = facts_.last_memory = facts_.last_run = last;
  }
  for (Time* time :
       {&facts_.last_cpu, &facts_.last_memory, &facts_.last_run, &facts_.last_eviction, &facts_.peaks.runs.last_end}) {
    *time = std::min(*time, now + 1h);
  }
  facts_.needs.kill_cap.until = std::min(facts_.needs.kill_cap.until, now + 24h);
  facts_.week.open = std::min(facts_.week.open, std::optional(std::chrono::ceil<std::chrono::hours>(now)));
  facts_.usual_memory.open_slot = std::min(facts_.usual_memory.open_slot, slot_of(now + 1h));
  if (checkpoint.classic == ClassicCheckpoint{}) {
    infer_histograms(facts_, classic_);
  }
  infer_missing(facts_, classic_, upstream_wrote);
  facts_.needs.kill_limit.until = std::min(facts_.needs.kill_limit.until, now + Peaks::length);
  for (auto& [name, node] : facts_.nodes.heavy) {
    node.kill_limit.until = std::min(node.kill_limit.until, now + Peaks::length);
    node.kill_cap.until = std::min(node.kill_cap.until, now + 24h);
    node.absent_since = std::min(node.absent_since, now);
  }
  summary_ = summarise(facts_.week);
  loaded_samples_ = {.cpu = facts_.last_cpu, .memory = facts_.last_memory};
  forgotten_runs_ = facts_.last_run;
  last_seen_ = std::max(last_sample_in(facts_), facts_.last_run);
  saved_at_ = saved_sample_ = last_sample_in(facts_);
  saved_event_ = last_event_in(facts_);
}

void ContainerHistory::merge(const ContainerHistory& other, Time now) {
  const CheckpointExtras& theirs = other.facts_;
  saved_at_ = saved_sample_ = saved_event_ = {};
  if (facts_.runtime_class && theirs.runtime_class && facts_.runtime_class != theirs.runtime_class) {
    return;
  }
  // Whatever adds up is taken only from a history that began earlier, which after this merge it no longer has.
  // A stored time has whole seconds.
  Peaks peaks{.days = theirs.peaks.days, .half_hours = theirs.peaks.half_hours};
  if (const Time own_start = began(); other.began() < own_start - 1s) {
    const Duration overlap = std::max(last_sample_in(theirs), own_start) - own_start;
    peaks = theirs.peaks;
    peaks.sampled = {.cpu = std::max(peaks.sampled.cpu - overlap, Duration{}),
                     .memory = std::max(peaks.sampled.memory - overlap, Duration{})};
    facts_.peaks.cpu_without_peaks = std::max(facts_.peaks.cpu_without_peaks, peaks.cpu_without_peaks);
    for_each_resource([&]<Unit U>(U) {
      facts_.total.sampled.of<U>() += std::max(theirs.total.sampled.of<U>() - overlap, Duration{});
    });
    classic_.merge(other.classic_);
    prepend(facts_.week, theirs.week);
    prepend(facts_.usual_memory, theirs.usual_memory);
    facts_.inherited = facts_.inherited || theirs.inherited;
    facts_.load = is_known(facts_.load) ? facts_.load : theirs.load;
    facts_.load.deviation = std::max(facts_.load.deviation, theirs.load.deviation);
    summary_ = summarise(facts_.week);
  }
  prepend(facts_.peaks, peaks);
  add_days(facts_.total.days, theirs.total.days);
  snug::merge(facts_.needs, theirs.needs, now);
  snug::merge(facts_.nodes, theirs.nodes);
  if (theirs.last_kill > facts_.last_kill) {
    facts_.request_at_kill = theirs.request_at_kill;
  }
  for (const auto time : {&CheckpointExtras::last_cpu, &CheckpointExtras::last_memory, &CheckpointExtras::last_kill,
                          &CheckpointExtras::last_eviction, &CheckpointExtras::last_run}) {
    facts_.*time = std::max(facts_.*time, theirs.*time);
  }
}

/// Only samples of CPU are counted, so a history without any begins with its first hour.
Time ContainerHistory::began() const {
  const Week& week = facts_.week;
  return first_sample().value_or(week.open ? Time(*week.open - std::chrono::hours(week.memory_peaks.size()))
                                           : Time::max());
}

bool ContainerHistory::worth_saving(Time now) const {
  // A young history is saved each time that it has doubled.
  const Duration interval = std::min(save_interval, (now - first_sample().value_or(Time{})) / 2);
  return last_event_in(facts_) > saved_event_ ||
         (last_sample_in(facts_) > saved_sample_ && now - saved_at_ >= interval);
}

void ContainerHistory::saved(const Checkpoint& checkpoint, Time now) {
  if (checkpoint.extras) {
    saved_at_ = now;
    saved_sample_ = last_sample_in(*checkpoint.extras);
    saved_event_ = last_event_in(*checkpoint.extras);
  }
}

}  // namespace snug
