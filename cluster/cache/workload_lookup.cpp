#include "cluster/cache/workload_lookup.h"

#include <algorithm>
#include <set>

#include "cluster/cache/lookup.h"

namespace snug {
namespace {

std::vector<Hpa> hpas_of(const Cache& cache, const Vpa& vpa) {
  std::vector<Hpa> hpas;
  std::ranges::copy_if(cache.hpas.in(vpa.key.ns), std::back_inserter(hpas),
                       [&](const Hpa& hpa) { return in_one_chain(cache, vpa.key.ns, hpa.target_ref, vpa.target_ref); });
  return hpas;
}

/// A Deployment counts for all its ReplicaSets; any other owner with a count speaks for its own pods.
const Owner* counting_owner(const std::vector<const Owner*>& owners) {
  const Owner* counting = nullptr;
  for (const Owner* owner : owners) {
    if (owner->replicas && (!counting || counting->self.kind == "ReplicaSet")) {
      counting = owner;
    }
  }
  return counting;
}

int wanted_by_nearest(const std::vector<const Owner*>& owners) {
  return owners.empty() ? 0 : owners.front()->replicas.value_or(0);
}

}  // namespace

WorkloadLookup::WorkloadLookup(const Cache& cache, const Vpa& vpa, const Settings& flags, Time now,
                               std::shared_ptr<const Census> census)
    : settings(settings_for(vpa, flags)),
      hpas(hpas_of(cache, vpa)),
      paused(paused_until(cache, vpa) > now),
      cache_(cache),
      vpa_(vpa),
      now_(now),
      census_(std::move(census)) {}

Terms WorkloadLookup::terms_for(const Pod& pod) const {
  return {pod,  vpa_,  settings, now_, pod_template_for(cache_, vpa_, pod), cache_.limit_ranges_in(vpa_.key.ns),
          hpas, paused};
}

/// Its predecessor is a pod that snug evicted, or the one that had its name. Any other pod that leaves is no reason to
/// wait, as the template might have found a node at once.
std::vector<Vacancy> WorkloadLookup::vacancies_for(const Pod& pod) const {
  std::set<std::string> predecessors{pod.key.name};
  for (const Disruption& each : vpa_.record.disruptions) {
    if (each.eviction) {
      predecessors.insert(each.pod);
    }
  }
  std::vector<Vacancy> vacancies;
  for (const std::string& name : predecessors) {
    const Key key{.ns = pod.key.ns, .name = name};
    const Pod* old = cache_.pods.find(key);
    const bool holds_room = old != nullptr && old->phase == Phase::running;
    const Node* node = cache_.node(old != nullptr ? old->node : cache_.traffic.node_left_by(key, now_));
    // The cache may not have seen the eviction yet.
    if (node != nullptr && takes(*node, pod.placement) && (old == nullptr || old->deleting || pod.uid.empty())) {
      vacancies.push_back({room_on(*node), holds_room ? Room{scheduled_requests(*old), 1} : Room{.pods = 0}});
    }
  }
  return vacancies;
}

Surroundings WorkloadLookup::surroundings_of(const Pod& pod) const {
  if (!census_) {
    census_ = take_census(cache_, vpa_);
  }
  Surroundings surroundings{
      .neighbours_need = census_->neighbours_need, .declared_nodes = cache_.declared_nodes, .peers = census_->peers};
  std::ranges::copy(cache_.quotas.in(vpa_.key.ns), std::back_inserter(surroundings.quotas));
  const bool placement_exists = !pod.uid.empty() || census_->placements.contains(pod.placement);
  surroundings.nodes = cache_.room_for(pod.placement, placement_exists);
  const std::vector<const Owner*> owners = owners_of(cache_, vpa_, pod);
  const Owner* counting = counting_owner(owners);
  surroundings.replicas = std::max(1, counting ? *counting->replicas : static_cast<int>(census_->live));
  surroundings.surge = counting ? counting->surge : 0;
  surroundings.sees_all_pods = cache_.sees_all_pods;
  surroundings.arrivals = cache_.traffic.arrivals_beside(pod, now_);
  if (!pod.uid.empty() && !pod.node.empty()) {
    surroundings.node = cache_.node(pod.node);
    return surroundings;
  }
  surroundings.vacancies = vacancies_for(pod);
  const auto& scheduled = census_->scheduled;
  int of_all = surroundings.replicas + surroundings.surge;
  for (const auto& [owner, pods] : scheduled) {
    of_all -= pods;
  }
  const int of_own = wanted_by_nearest(owners) - (scheduled.contains(pod.owner) ? scheduled.at(pod.owner) : 0);
  surroundings.missing = std::min(of_own, of_all) - cache_.traffic.arrivals_of_owner(pod, now_);
  return surroundings;
}

Surroundings WorkloadLookup::surroundings_at_creation(const Pod& pod) const {
  Surroundings surroundings = surroundings_of(pod);
  const std::vector<const Owner*> owners = owners_of(cache_, vpa_, pod);
  const Owner* counting = counting_owner(owners);
  // The news of a ReplicaSet can overtake that of its Deployment.
  surroundings.replicas_outdated = counting != nullptr && *counting->replicas < std::max(wanted_by_nearest(owners), 1);
  surroundings.unforeseen = surroundings.missing <= 0 || surroundings.replicas_outdated;
  return surroundings;
}

}  // namespace snug
