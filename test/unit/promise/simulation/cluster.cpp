#include "test/unit/promise/simulation/cluster.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/sizes.h"

/// The clock and the built-in controllers.
namespace snug::promise {
namespace {

constexpr Duration time_to_terminate = 20s;

}  // namespace

Cluster::Cluster(const Scenario& drawn, std::vector<std::string>* story)
    : scenario(drawn),
      now(drawn.runs_first ? day_one - 1h : day_one),
      killed_at(drawn.programs.size()),
      evicted_below_template(drawn.programs.size()),
      story_(story),
      seen_(drawn.programs.size()),
      wake_(Time::max()),
      next_job_(day_one + 5min),
      neighbour_rolls_at_(day_one + 150min) {
  owner = scenario.cron_job
              ? Owner{.self = {"batch", "CronJob", "web"}}
              : Owner{.self = {"apps", "Deployment", "web"}, .replicas = scenario.replicas, .surge = scenario.surge};
  for (int i = 0; i < scenario.fleet.nodes; ++i) {
    add_node(scenario.fleet.tenant);
  }
  if (scenario.max_unavailable) {
    pdb = Pdb{.key = {"shop", "web"}, .selector = Selector{}, .status_current = true};
  }
}

bool Cluster::due(Time at) {
  wake_ = at > now ? std::min(wake_, at) : wake_;
  return at <= now;
}

void Cluster::advance() { now = std::exchange(wake_, Time::max()); }

void Cluster::breach(const std::string& what) {
  tell([&] { return "BREACH: " + what; });
  breaches.push_back({what, now});
}

void Cluster::step() {
  release_what_is_due();
  if (due(hour_ + 1h)) {
    hour_ = hour_of(now);
    refused_ = false;
    scale();
  }
  due(hour_ + 1h);
  if (retry_at_ != Time::max() && due(retry_at_)) {
    refused_ = false;
    retry_at_ = Time::max();
  }
  remove_gone_pods();
  strike_spikes();
  for (Replica& replica : replicas) {
    if (replica.live() && !replica.pod.node.empty()) {
      run_kubelet(replica);
    }
  }
  if (scenario.fleet.packed) {
    std::ranges::for_each(nodes, [this](Node& node) { relieve_pressure(node); });
  }
  scale_nodes();
  for (Replica& replica : replicas) {
    if (replica.live() && replica.pod.node.empty()) {
      schedule(replica);
    }
  }
  scenario.cron_job ? start_jobs() : roll();
  for (PodSet& set : sets_) {
    keep_replicas(set);
  }
  roll_neighbour();
  keep_pdb_status();
  charge_nodes();
}

void Cluster::release_what_is_due() {
  while (released_ < scenario.releases.size() && due(scenario.releases[released_].at)) {
    const Release& release = scenario.releases[released_++];
    tell([&] { return fmt::format("release {} is applied", released_); });
    owner.pod_template = {.fingerprint = std::to_string(released_)};
    for (std::size_t i = 0; i < release.written.size(); ++i) {
      owner.pod_template->containers[scenario.programs[i].container.name] = release.written[i];
    }
    if (!scenario.cron_job) {
      add_set("apps", "ReplicaSet");
    }
    refused_ = false;
    ++version;
  }
}

PodSet& Cluster::add_set(const char* group, const char* kind) {
  return sets_.emplace_back(PodSet{.owner = {.self = {group, kind, fmt::format("web-{}", sets_.size() + 1)},
                                             .owner = owner.self,
                                             .pod_template = owner.pod_template},
                                   .release = &scenario.releases[released_ - 1],
                                   .began = now});
}

/// A run replaces the last one, and the pods of the one before that go.
void Cluster::start_jobs() {
  if (due(next_job_)) {
    std::erase_if(replicas, [&](const Replica& each) { return each.finished() && each.set != &sets_.back(); });
    if (!sets_.empty()) {
      sets_.back().wanted = 0;
    }
    PodSet& job = add_set("batch", "Job");
    job.owner.replicas = job.wanted = scenario.replicas;
    next_job_ += scenario.cron_job->period;
    due(next_job_);
  }
}

/// The count at which a real HPA comes to rest, reached at once. With no tolerance it has no memory either, so two
/// runs hold different counts only where their sizes differ.
void Cluster::scale() {
  if (!scenario.hpa || now < scenario.hpa->since) {
    return;
  }
  if (hpas.empty()) {
    hpas.push_back({.name = "web", .target_ref = owner.self, .max_replicas = scenario.hpa->max_replicas});
    of(hpas.back().utilisation[""], scenario.hpa->resource) = scenario.hpa->utilisation;
    ++version;
  }
  int count = scenario.replicas;
  while (count < scenario.hpa->max_replicas && utilisation_with(count) > scenario.hpa->utilisation) {
    ++count;
  }
  if (count != owner.replicas) {
    tell([&] { return fmt::format("the HPA scales to {}", count); });
    owner.replicas = count;
    ++tally.scalings;
    ++version;
  }
}

int Cluster::utilisation_with(int count) const {
  const bool by_cpu = scenario.hpa->resource == Resource::cpu;
  std::int64_t used = 0;
  std::int64_t requested = 0;
  for (const Replica& replica : replicas) {
    for (std::size_t i = 0; replica.live() && i < replica.processes.size(); ++i) {
      // Page cache counts as full, whenever the pod happened to start.
      const Activity activity{*replica.set->release, i, now, scenario.programs[i].cache > 0_B ? Time{} : now, count};
      const Resources& size = replica.pod.containers[i].resources;
      const Totals use = use_of(scenario, activity, size.limits, now);
      used += by_cpu ? use.cpu.count() : use.memory.count();
      requested += by_cpu ? size.requests.cpu->count() : size.requests.memory->count();
    }
  }
  return requested == 0 ? 0 : static_cast<int>(used * 100 / requested);
}

/// A rolling update. As in Kubernetes it asks no PDB.
void Cluster::roll() {
  const auto serving_in = [&](const PodSet& set) {
    return static_cast<int>(
        std::ranges::count_if(replicas, [&](const Replica& each) { return each.set == &set && each.serves(); }));
  };
  PodSet& newest = sets_.back();
  const int desired = *owner.replicas;
  int old = 0;
  for (const PodSet& set : sets_) {
    old += &set == &newest ? 0 : set.wanted;
  }
  int spare = old == 0 ? 0 : old + serving_in(newest) - desired + (scenario.surge == 0 ? 1 : 0);
  for (const bool down_first : {true, false}) {
    for (auto set = sets_.begin(); spare > 0 && &*set != &newest; ++set) {
      const int fewer = std::clamp(set->wanted - (down_first ? serving_in(*set) : 0), 0, spare);
      set->wanted -= fewer;
      spare -= fewer;
      old -= fewer;
    }
  }
  newest.wanted = std::min(desired, std::max(newest.wanted, desired + scenario.surge - old));
  for (PodSet& set : sets_) {
    set.owner.replicas = set.wanted;
  }
}

/// Pods that are down go first, then the newest.
void Cluster::keep_replicas(PodSet& set) {
  const auto belongs = [&](const Replica& each) { return each.set == &set && each.live(); };
  auto count = std::ranges::count_if(replicas, belongs);
  for (; count < set.wanted && !refused_; ++count) {
    create_pod(set);
  }
  for (const bool down_first : {true, false}) {
    for (auto each = replicas.rbegin(); count > set.wanted && each != replicas.rend(); ++each) {
      if (belongs(*each) && !(down_first && each->serves())) {
        tell([&] { return each->pod.key.name + " is deleted"; });
        remove(*each);
        --count;
      }
    }
  }
}

void Cluster::create_pod(PodSet& set) {
  const std::string name = fmt::format("pod-{}", ++created_);
  Replica replica{.pod = {.key = {"shop", name}, .generation = 1, .owner = set.owner.self, .created = now},
                  .set = &set,
                  .processes = std::vector<Process>(scenario.programs.size())};
  Pod& pod = replica.pod;
  pod.restarts_containers = !scenario.cron_job || scenario.cron_job->restarts_containers;
  if (!scenario.cron_job) {
    pod.labels = {{"pod-template-hash", set.owner.pod_template->fingerprint}};
  }
  for (std::size_t i = 0; i < scenario.programs.size(); ++i) {
    pod.containers.emplace_back(scenario.programs[i].container).resources = template_size_of(replica, i);
  }
  pod.priority = scenario.fleet.priority;
  if (webhook) {
    charge_nodes();
    webhook(replica);
  }
  pod.uid = name;
  tell([&] { return fmt::format("{} of {} arrives as {}", name, set.owner.self.name, to_string(sizes_of(pod))); });
  refused_ = !admits(replica);
  if (!refused_) {
    schedule(replicas.emplace_back(std::move(replica)));
  }
}

void Cluster::remove(Replica& replica) {
  edit(replica).deleting = true;
  replica.gone_at = now + (replica.pod.node.empty() ? 1s : time_to_terminate);
  due(replica.gone_at);
}

void Cluster::remove_gone_pods() {
  if (std::erase_if(replicas, [&](const Replica& each) { return each.pod.deleting && due(each.gone_at); }) > 0) {
    refused_ = false;
    ++version;
  }
}

void Cluster::roll_neighbour() {
  constexpr Duration rollout_time = 10min;
  if (!scenario.neighbour || !due(neighbour_rolls_at_ + (neighbour_surges_ ? rollout_time : 0s))) {
    return;
  }
  const Resources& pod = scenario.neighbour->pod;
  if (neighbour_surges_) {
    neighbour_surges_ = refused_ = false;
  } else if (fits_quota(pod, Sized::as_it_is)) {
    tell([] { return std::string("the neighbour rolls out"); });
    neighbour_surges_ = true;
  } else {
    tell([] { return std::string("the quota refuses the neighbour's pod"); });
    refuse(nullptr);
  }
  neighbour_rolls_at_ += neighbour_surges_ ? 0s : scenario.neighbour->rollout_every;
  due(now + 1s);
}

Resources Cluster::neighbour_need() const {
  return scenario.neighbour && !neighbour_surges_ ? scenario.neighbour->pod : Resources{};
}

void Cluster::keep_pdb_status() {
  if (!pdb) {
    return;
  }
  const auto dropped = std::erase_if(pdb->disrupted_pods, [&](const auto& entry) {
    const auto pod = std::ranges::find(replicas, entry.first, [](const Replica& each) { return each.pod.key.name; });
    return pod == replicas.end() || pod->pod.deleting || due(entry.second + 2min);
  });
  const auto healthy = static_cast<int>(std::ranges::count_if(replicas, [&](const Replica& each) {
    return each.live() && each.pod.ready && !pdb->disrupted_pods.contains(each.pod.key.name);
  }));
  const int desired = std::max(*owner.replicas - *scenario.max_unavailable, 0);
  const int allowed = std::max(healthy - desired, 0);
  if (dropped > 0 || healthy != pdb->current_healthy || desired != pdb->desired_healthy ||
      allowed != pdb->disruptions_allowed) {
    pdb->current_healthy = healthy;
    pdb->desired_healthy = desired;
    pdb->disruptions_allowed = allowed;
    pdb->resource_version = std::to_string(++version);
  }
}

}  // namespace snug::promise
