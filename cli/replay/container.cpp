#include "cli/replay/container.h"

#include <cmath>

namespace snug::replay {
namespace {

constexpr const char* app = "app";

/// A plan follows on from the one before, as a resize is sent, seen applied and recorded.
constexpr int most_plans = 6;

}  // namespace

SimulatedContainer::SimulatedContainer(const Rules& rules, Algorithm algorithm, Time now)
    : recommender_(rules.recommender),
      updater_{
          .min_replicas = 1, .oom_bump_ratio = recommender_.oom_bump_ratio, .oom_min_bump = recommender_.oom_min_bump},
      history_(recommender_),
      vpa_{.target = {"apps", "ReplicaSet", app}, .mode = rules.mode, .algorithm = algorithm},
      owner_{.self = vpa_.target_ref, .replicas = 1},
      workload_{.vpa = &vpa_,
                .members = {{.pod = &pod_, .memory = &memory_, .owners = {&owner_}}},
                .surroundings = [this](const Member&) { return Surroundings{.pods = {&pod_}}; }} {
  if (recommender_.container_max.memory > 0_B) {
    updater_.max_allowed_memory = recommender_.container_max.memory;
  }
  start_pod({.requests = {rules.start.cpu, rules.start.memory}, .limits = {.memory = rules.start.memory}}, now);
  // A recording does not say when its container started, so no row may pass for a start-up.
  pod_as_sampled_ = {.uid = pod_.uid};
}

Totals SimulatedContainer::requests() const {
  const Amounts& requests = pod_.containers.front().resources.requests;
  return {.cpu = *requests.cpu, .memory = *requests.memory};
}

bool SimulatedContainer::live(const Row& row) {
  const Bytes limit = requests().memory;
  const Bytes wanted(static_cast<std::int64_t>(std::ceil(row.bytes)));
  // Less a millionth, since 0.007 cores times 1000 is a shade over 7.
  const Millicores cpu(static_cast<std::int64_t>(std::ceil(row.cores * 1000 - 1e-6)));
  const Bytes used = std::min(wanted, limit);

  RecentMemory& recent = memory_[app];
  recent = {.latest = used, .peak = std::max(used, recent.latest), .rising = used > recent.latest};
  if (wanted > limit) {
    kill(row.at);
  }
  recommend({.at = row.at, .used = {cpu, used}});
  update(row.at);
  return wanted > limit;
}

void SimulatedContainer::start_pod(const Resources& size, Time now) {
  const std::string id = std::to_string(disruptions_);
  pod_ = {
      .key = {.name = id},
      .uid = id,
      .generation = 1,
      .owner = owner_.self,
      .created = now,
      .admitted = true,
      .record = {.original = pod_.record.original},
      .containers = {{.name = app,
                      .resources = size,
                      .status = {.in_force = size, .allocated = size.requests, .ready = true, .running_since = now}}},
      .node = "node",
      .phase = Phase::running,
      .observed_generation = 1,
      .started = now,
      .ready = true,
      .ready_changed = now};
  pod_.record.original.try_emplace(app, size);
  pod_.record.intended[app] = size;
  pod_as_sampled_.uid = id;
}

void SimulatedContainer::kill(Time now) {
  Container& container = pod_.containers.front();
  // A limit that is lowered stays 15% above usage, even where the request goes further. The rules do not credit that.
  container.resources.limits.memory = container.resources.requests.memory;
  pod_.record.intended[app] = container.resources;
  ContainerStatus& status = container.status;
  status.in_force = container.resources;
  status.last_termination = {.oom_killed = true, .exit_code = 137, .started = *status.running_since, .finished = now};
  status.running_since = now;
  ++status.restart_count;
}

void SimulatedContainer::recommend(const UsageSample& sample) {
  history_.observe(vpa_, pod_, {}, sample.at);
  history_.add_sample(vpa_, pod_as_sampled_, app, sample);
  Advice advice = history_.recommend(vpa_, sample.at);
  vpa_.recommendation = std::move(advice.recommendation);
  vpa_.following = std::move(advice.following);
}

void SimulatedContainer::update(Time now) {
  for (int plans = 0; plans < most_plans && !at_rest(workload_, updater_, now); ++plans) {
    Plan next = plan(workload_, budget_, updater_, now);
    if (next.record) {
      vpa_.record = std::move(*next.record);
    }
    if (next.actions.empty()) {
      return;
    }
    carry_out(next.actions.front(), now);
  }
}

void SimulatedContainer::carry_out(const Action& action, Time now) {
  if (action.kind == Action::Kind::evict) {
    ++disruptions_;
    start_pod(action.to.at(app), now);
    history_.keep_only({});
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
