#include "test/unit/promise/simulation/autoscaler.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/new_pod.h"
#include "model/quantity.h"

namespace snug::promise {
namespace {

/// What happens within this time is seen together.
constexpr Duration reaction_time = 15s;
constexpr Duration sample_interval = 1min;
constexpr int most_plans_at_once = 30;

RecommenderSettings recommender_settings(const Settings& flags) {
  RecommenderSettings settings;
  static_cast<Settings&>(settings) = flags;
  return settings;
}

std::string targets_in_words(const Recommendation& recommendation) {
  std::string text = "targets:";
  for (const auto& [name, advice] : recommendation) {
    text += fmt::format(" {} {} and {}Mi", name, to_string(or_zero<Millicores>(advice.target)),
                        or_zero<Bytes>(advice.target).count() >> 20);
  }
  return text;
}

}  // namespace

Autoscaler::Autoscaler(Cluster& cluster, const Settings& flags)
    : cluster_(cluster),
      settings_(recommender_settings(flags)),
      history_(settings_),
      vpa_{.key = {"shop", "web"},
           .uid = "web",
           .created = cluster.now,
           .target_ref = cluster.owner.self,
           .mode = cluster.scenario.mode} {
  cluster.webhook = [this](Replica& replica) { size_new_pod(replica); };
  observe();
  read_past();
}

/// One pod of the first release, at its template's size.
void Autoscaler::read_past() {
  const Scenario& scenario = cluster_.scenario;
  const Release& release = scenario.releases.front();
  const auto& job = scenario.cron_job;
  for (std::size_t i = 0; i < scenario.programs.size() && scenario.past > 0s; ++i) {
    const Amounts limits = template_size(scenario, release, i).limits;
    std::vector<UsageSeries> pods(job ? 0 : 1);
    const auto add = [&](Time since, Time at) {
      const Totals use = use_of(scenario, {release, i, since, since, scenario.replicas}, limits, at);
      pods.back().push_back({.at = at, .used = {use.cpu, use.memory}});
      cluster_.note_seen(i, use.memory, at);
    };
    for (Time at = day_one - scenario.past; at < day_one; at += job ? job->period : 1h) {
      if (job) {
        pods.emplace_back();
        add(at, at + sample_interval);
        add(at, at + job->run_time);
      } else {
        add(std::chrono::floor<std::chrono::days>(at), at);
      }
    }
    history_.add_past(vpa_, scenario.programs[i].container.name, pods);
  }
}

/// A backup holds no status, so the VPA comes back without targets.
void Autoscaler::back_up_and_restore() {
  const Restore& restore = *cluster_.scenario.restore;
  const Time now = cluster_.now;
  if (!backup_ && cluster_.due(restore.backup)) {
    backup_ = {vpa_, history_.save()};
  }
  if (vpa_.created < restore.at && cluster_.due(restore.at)) {
    cluster_.tell([] { return std::string("the VPA is restored"); });
    vpa_ = backup_->vpa;
    vpa_.created = now;
    vpa_.recommendation.clear();
    vpa_.snug_wrote = false;
    history_ = History(settings_);
    ++cluster_.version;
  }
  if (backup_ && !backup_->checkpoints.empty() && cluster_.due(restore.at + restore.checkpoints_after)) {
    cluster_.tell([] { return std::string("its checkpoints are restored"); });
    for (const Checkpoint& checkpoint : std::exchange(backup_->checkpoints, {})) {
      history_.load(checkpoint, now);
    }
    ++cluster_.version;
  }
}

/// Passes in which the load and the pods are as they were are left out, but for one each hour.
void Autoscaler::step() {
  const Time now = cluster_.now;
  if (cluster_.scenario.restore) {
    back_up_and_restore();
  }
  const bool job_runs = cluster_.scenario.cron_job && std::ranges::any_of(cluster_.replicas, &Replica::serves);
  const bool pass_due = cluster_.due(job_runs ? recommended_ + 5min : hour_of(recommended_) + 1h);
  const bool wanted = cluster_.due(look_again_) || pass_due || cluster_.version != seen_version_;
  if (!wanted || !cluster_.due(looked_ + reaction_time)) {
    return;
  }
  looked_ = now;
  const bool killed = observe();
  const bool unmeasured = std::ranges::any_of(
      cluster_.replicas, [&](const Replica& each) { return each.serves() && !memory_.contains(each.pod.uid); });
  if (pass_due || unmeasured || now >= sampled_ + sample_interval) {
    take_samples();
  }
  if (pass_due || killed || unmeasured || now >= recommended_ + 10min) {
    recommend();
  }
  update();
  seen_version_ = cluster_.version;
  cluster_.due(look_again_);
  if (job_runs) {
    cluster_.due(recommended_ + 5min);
  }
}

bool Autoscaler::observe() {
  bool killed = false;
  std::vector<const Pod*> pods;
  for (const Replica& replica : cluster_.replicas) {
    const PodSituation situation{.pod_template = &*replica.set->owner.pod_template,
                                 .limit_ranges = cluster_.scenario.limit_ranges};
    killed = history_.observe(vpa_, replica.pod, situation, cluster_.now) || killed;
    for (const Container& container : replica.pod.containers) {
      // Here nothing but a probe sends SIGKILL, and the kubelet's Event is never lost.
      if (const auto& end = container.status.terminated; end && !end->oom_killed && end->exit_code == 137) {
        history_.add_probe_kill(replica.pod, container.name, end->finished);
      }
    }
    for (std::size_t i = 0; i < replica.processes.size(); ++i) {
      if (const Container& container = replica.pod.containers[i]; container.status.evicted_at) {
        history_.add_eviction(vpa_, container.name, replica.processes[i].evicted_using, *container.status.evicted_at);
        killed = true;
      }
    }
    pods.push_back(&replica.pod);
  }
  history_.keep_only(pods);
  return killed;
}

void Autoscaler::take_samples() {
  const Time now = cluster_.now;
  const bool follows_closely = now < sampled_ + 5min;
  const ByName<PodMemory> before = std::exchange(memory_, {});
  for (const Replica& replica : cluster_.replicas) {
    for (std::size_t i = 0; i < replica.processes.size(); ++i) {
      const std::optional<UsageSample> sample = cluster_.sample(replica, i);
      if (!sample) {
        continue;
      }
      const std::string& name = replica.pod.containers[i].name;
      history_.add_sample(vpa_, replica.pod, name, *sample);
      const Bytes used = *sample->used.memory;
      cluster_.note_seen(i, used, now);
      const PodMemory* pod = find_in(before, replica.pod.uid);
      const RecentMemory* last = pod == nullptr ? nullptr : find_in(*pod, name);
      memory_[replica.pod.uid][name] = {.latest = used,
                                        .peak = last != nullptr && follows_closely ? std::max(last->peak, used) : used,
                                        .rising = last != nullptr && used > last->latest};
      last_hour_[name].push_back({now, *sample->used.cpu});
    }
  }
  for (auto& [name, readings] : last_hour_) {
    std::erase_if(readings, [&](const Reading& each) { return each.at < now - 1h; });
  }
  sampled_ = now;
}

void Autoscaler::recommend() {
  recommended_ = cluster_.now;
  history_.expire(vpa_, cluster_.now);
  Advice advice = history_.recommend(vpa_, cluster_.now);
  const auto target = [](const auto& entry) { return entry.second.target; };
  if (!std::ranges::equal(advice.recommendation, vpa_.recommendation, {}, target, target)) {
    cluster_.tell([&] { return targets_in_words(advice.recommendation); });
  }
  vpa_.observed = std::move(advice.observed);
  vpa_.recommendation = std::move(advice.recommendation);
  vpa_.following = std::move(advice.following);
  vpa_.snug_wrote = !vpa_.recommendation.empty();
}

Surroundings Autoscaler::surroundings() const {
  const Scenario& scenario = cluster_.scenario;
  std::vector<const Node*> nodes;
  nodes.reserve(cluster_.nodes.size());
  for (const Node& node : cluster_.nodes) {
    nodes.push_back(&node);
  }
  Surroundings around{.nodes = room_for({}, nodes),
                      .replicas = cluster_.owner.replicas.value_or(scenario.replicas),
                      .surge = cluster_.owner.surge};
  if (scenario.quota) {
    around.quotas = {{.name = "compute", .hard = *scenario.quota, .used = cluster_.quota_used()}};
    around.neighbours_need["compute"] = cluster_.neighbour_need();
  }
  std::vector<Peers::Member> members;
  members.reserve(cluster_.replicas.size());
  for (const Replica& replica : cluster_.replicas) {
    members.push_back({&replica.pod, &*replica.set->owner.pod_template});
  }
  around.peers = std::make_shared<Peers>(members, scenario.limit_ranges, around.quotas);
  return around;
}

Surroundings Autoscaler::surroundings_of(const Replica& replica, Surroundings around) const {
  around.node = cluster_.node_of(replica);
  if (around.node != nullptr) {
    return around;
  }
  around.missing = replica.set->wanted;
  for (const Replica& other : cluster_.replicas) {
    if (other.evicted && !other.pod.node.empty()) {
      around.vacancies.push_back({room_on(*cluster_.node_of(other)), {scheduled_requests(other.pod), 1}});
    }
    around.missing -= other.set == replica.set && other.live() && !other.pod.node.empty() ? 1 : 0;
  }
  return around;
}

void Autoscaler::size_new_pod(Replica& replica) {
  const auto& limit_ranges = cluster_.scenario.limit_ranges;
  const Pod arrived = as_arrived(replica.pod, limit_ranges);
  const VpaSettings settings = settings_for(vpa_, settings_);
  const NewPod sized =
      admit({arrived, vpa_, settings, cluster_.now, &*replica.set->owner.pod_template, limit_ranges, cluster_.hpas},
            surroundings_of(replica, surroundings()));
  replica.pod = with_sizes(std::move(replica.pod), sized.boosted);
  replica.pod.record = sized.record;
  replica.pod.admitted = true;
}

ByName<Millicores> Autoscaler::cpu_peaks() const {
  ByName<Millicores> peaks;
  for (const auto& [name, readings] : last_hour_) {
    if (!readings.empty()) {
      peaks[name] = std::ranges::max(readings, {}, &Reading::cpu).cpu;
    }
  }
  return peaks;
}

void Autoscaler::update() {
  std::optional<Surroundings> around;
  Workload workload{.vpa = &vpa_,
                    .settings = settings_for(vpa_, settings_),
                    .limit_ranges = cluster_.scenario.limit_ranges,
                    .hpas = cluster_.hpas,
                    .cpu_peaks = cpu_peaks(),
                    .failed_create = cluster_.failed_create,
                    .surroundings = [&](const Member& member) {
                      const auto is_it = [&](const Replica& each) { return &each.pod == member.pod; };
                      return surroundings_of(*std::ranges::find_if(cluster_.replicas, is_it),
                                             around ? *around : around.emplace(surroundings()));
                    }};
  for (const Replica& replica : cluster_.replicas) {
    workload.members.push_back({.pod = &replica.pod,
                                .node = cluster_.node_of(replica),
                                .memory = find_in(memory_, replica.pod.uid),
                                .owners = {&replica.set->owner, &cluster_.owner}});
  }
  Budget budget;
  if (cluster_.pdb) {
    budget.pdbs = {&*cluster_.pdb};
  }
  for (int count = 0; count < most_plans_at_once; ++count) {
    around.reset();
    const Plan next = plan(workload, budget, UpdaterSettings{}, cluster_.now);
    look_again_ = next.look_again.value_or(Time::max());
    if (!carry_out(next)) {
      look_again_ = std::min(look_again_, cluster_.now + reaction_time);
      return;
    }
    if (!next.record && next.actions.empty()) {
      return;
    }
  }
  cluster_.breach("the updater writes without end");
}

bool Autoscaler::carry_out(const Plan& plan) {
  if (plan.record) {
    vpa_.record = *plan.record;
  }
  bool all_done = true;
  for (const Action& action : plan.actions) {
    if (action.kind == Action::Kind::resize || action.kind == Action::Kind::evict) {
      cluster_.tell([&] {
        return fmt::format("snug acts on {}: {} {}", action.uid, text_of(action.reason).name, action.evidence);
      });
    }
    Execution execution(action, cluster_.now);
    while (const std::optional<Call> call = execution.next()) {
      execution.answer(cluster_.serve(*call));
    }
    all_done =
        all_done && (execution.result() == Execution::Result::done || execution.result() == Execution::Result::refused);
  }
  return all_done;
}

}  // namespace snug::promise
