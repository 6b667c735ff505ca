#include "cli/replay/container.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/output/text.h"
#include "model/new_pod.h"

namespace snug::replay {
namespace {

constexpr const char* app = "app";

/// A plan follows on from the one before, as a resize is sent, seen applied and recorded.
constexpr int most_plans = 6;

PodTemplate template_with(Totals start) {
  return {.containers = {{app, {.requests = {start.cpu, start.memory}, .limits = {.memory = start.memory}}}}};
}

Surroundings alone(const Member& member) {
  const Peers::Member only{member.pod, pod_template_of(member.owners)};
  return {.peers = std::make_shared<Peers>(Peers({&only, 1}, {}, {}))};
}

}  // namespace

std::string describe(const Rules& rules) {
  const Resources size = template_with(rules.start).containers.at(app);
  return fmt::format("In mode {}, from a template of cpu {} and memory {}.", name_of(rules.mode),
                     output::request_and_limit<Millicores>(size), output::request_and_limit<Bytes>(size));
}

SimulatedContainer::SimulatedContainer(const Rules& rules, Algorithm algorithm, Time now)
    : recommender_(rules.recommender),
      history_(recommender_),
      usage_(recommender_.stale_after),
      vpa_{.created = now,
           .target_ref = {"apps", "ReplicaSet", app},
           .mode = rules.mode,
           .algorithm = algorithm,
           .snug_wrote = true},
      owner_{.self = vpa_.target_ref, .replicas = 1, .pod_template = template_with(rules.start)},
      workload_{.vpa = &vpa_,
                .settings = settings_for(vpa_, recommender_),
                .members = {{.pod = &pod_, .memory = &memory_, .owners = {&owner_}}},
                .surroundings = alone} {
  start_pod(now);
}

bool SimulatedContainer::live(const Row& row) {
  const Bytes limit = size().limits.memory.value_or(Bytes::max());
  const Bytes wanted(static_cast<std::int64_t>(std::ceil(row.bytes)));
  // Less a millionth, since 0.007 cores times 1000 is a shade over 7.
  const Millicores cpu(static_cast<std::int64_t>(std::ceil(row.cores * 1000 - 1e-6)));
  const UsageSample sample{.at = row.at, .used = {cpu, std::min(wanted, limit)}};

  if (wanted > limit) {
    kill(row.at);
  }
  const bool advised = recommend(sample);
  usage_.add(vpa_.key, pod_, app, sample, row.at);
  if (advised || safe_limit(wanted) > limit || row.at >= next_plan_) {
    update(row.at);
  }
  return wanted > limit;
}

void SimulatedContainer::start_pod(Time now) {
  const std::string id = std::to_string(disruptions_);
  const Pod arrived = as_arrived({.key = {.name = id},
                                  .owner = owner_.self,
                                  .created = now,
                                  .containers = {{.name = app, .resources = pod_template()->containers.at(app)}}},
                                 {});
  const NewPod admitted = admit({arrived, vpa_, workload_.settings, now, pod_template()}, {});
  const Resources& size = admitted.boosted.at(app);
  pod_ = {
      .key = arrived.key,
      .uid = id,
      .generation = 1,
      .owner = arrived.owner,
      .created = now,
      .admitted = true,
      .record = admitted.record,
      .containers = {{.name = app,
                      .resources = size,
                      .status = {.in_force = size, .allocated = size.requests, .ready = true, .running_since = now}}},
      .node = "node",
      .phase = Phase::running,
      .observed_generation = 1,
      .started = now,
      .ready = true,
      .ready_changed = now};
  // A recording does not say when its container started, so no row may pass for a start-up.
  pod_as_sampled_ = {.uid = id};
}

void SimulatedContainer::kill(Time now) {
  ContainerStatus& status = pod_.containers.front().status;
  status.last_termination = {.oom_killed = true, .exit_code = 137, .started = *status.running_since, .finished = now};
  status.running_since = now;
  ++status.restart_count;
}

bool SimulatedContainer::recommend(const UsageSample& sample) {
  history_.observe(vpa_, pod_, {.pod_template = pod_template()}, sample.at);
  history_.add_sample(vpa_, pod_as_sampled_, app, sample);
  Advice advice = history_.recommend(vpa_, sample.at);
  // Only a disruption goes by the bounds, and a mode that needs disruptions is planned for at every row.
  const auto target = [](const auto& entry) { return entry.second.target; };
  const bool changed = !std::ranges::equal(advice.recommendation, vpa_.recommendation, {}, target, target) ||
                       advice.following != vpa_.following || advice.observed != vpa_.observed;
  vpa_.recommendation = std::move(advice.recommendation);
  vpa_.following = std::move(advice.following);
  vpa_.observed = std::move(advice.observed);
  return changed;
}

/// Most rows change nothing that the updater reads, and a plan is most of a row's cost.
Time SimulatedContainer::next_plan_after(const Plan& last, Time now) const {
  const bool waits_on_use = std::ranges::any_of(last.holds, [](const Hold& hold) {
    return hold.reason == Reason::memory_in_use || hold.reason == Reason::usage_unknown;
  });
  const bool expires = !pod_.record.floors.empty() || !vpa_.record.floors.empty() || !vpa_.record.troubles.empty();
  const bool by_age = updates_pods(vpa_) && !(resizes_pods(vpa_) && recommender_.in_place);
  return waits_on_use || expires || by_age || is_starting(pod_, pod_.containers.front(), now)
             ? now
             : last.look_again.value_or(Time::max());
}

void SimulatedContainer::update(Time now) {
  memory_ = usage_.memory_of(pod_, now);
  workload_.cpu_peaks = usage_.cpu_peaks_of(vpa_.key, now);
  next_plan_ = now;
  for (int plans = 0; plans < most_plans; ++plans) {
    Plan next = plan(workload_, budget_, updater_, now);
    if (!next.record && next.actions.empty()) {
      next_plan_ = next_plan_after(next, now);
      return;
    }
    if (next.record) {
      vpa_.record = std::move(*next.record);
    }
    if (!next.actions.empty()) {
      carry_out(next.actions.front(), now);
    }
  }
}

void SimulatedContainer::carry_out(const Action& action, Time now) {
  if (action.kind == Action::Kind::evict) {
    ++disruptions_;
    start_pod(now);
    history_.keep_only({});
    usage_.drop_stale(now);
    memory_.clear();
    return;
  }
  pod_.record = action.record;
  if (action.kind == Action::Kind::resize) {
    Container& container = pod_.containers.front();
    container.status.in_force = container.resources = action.to.at(app);
    container.status.allocated = container.resources.requests;
    pod_.observed_generation = ++pod_.generation;
  }
}

}  // namespace snug::replay
