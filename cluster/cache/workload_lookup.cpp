#include "cluster/cache/workload_lookup.h"

#include <algorithm>

#include "cluster/cache/lookup.h"
#include "cluster/cache/neighbours.h"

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

}  // namespace

WorkloadLookup::WorkloadLookup(const Cache& cache, const Vpa& vpa, const Settings& flags, Time now)
    : settings(settings_for(vpa, flags)),
      hpas(hpas_of(cache, vpa)),
      paused(paused_until(cache, vpa) > now),
      cache_(cache),
      vpa_(vpa),
      now_(now) {}

Terms WorkloadLookup::terms_for(const Pod& pod) const {
  return {pod,  vpa_,  settings, now_, pod_template_for(cache_, vpa_, pod), cache_.limit_ranges_in(vpa_.key.ns),
          hpas, paused};
}

const WorkloadLookup::Shared& WorkloadLookup::shared() const {
  if (shared_) {
    return *shared_;
  }
  const std::string& ns = vpa_.key.ns;
  auto& [surroundings, live] = shared_.emplace(Shared{});
  std::ranges::copy(cache_.quotas.in(ns), std::back_inserter(surroundings.quotas));
  surroundings.neighbours_need = neighbours_need(cache_, ns, vpa_.target_ref, surroundings.quotas);
  surroundings.declared_nodes = cache_.declared_nodes;
  std::vector<Peers::Member> members;
  for (const Pod* pod : cache_.pods_below(ns, vpa_.target_ref)) {
    const bool as_the_last = !members.empty() && members.back().pod->owner == pod->owner;
    members.push_back({pod, as_the_last ? members.back().pod_template : pod_template_for(cache_, vpa_, *pod)});
    if (is_live(*pod)) {
      live.push_back(pod);
    }
  }
  surroundings.peers = std::make_shared<Peers>(members, cache_.limit_ranges_in(ns), surroundings.quotas);
  return *shared_;
}

Surroundings WorkloadLookup::surroundings_of(const Pod& pod) const {
  const std::vector<const Pod*>& live = shared().live;
  Surroundings surroundings = shared().surroundings;
  const bool placement_exists =
      !pod.uid.empty() || std::ranges::find(live, pod.placement, &Pod::placement) != live.end();
  surroundings.nodes = cache_.room_for(pod.placement, placement_exists);
  const Owner* counting = counting_owner(owners_of(cache_, vpa_, pod));
  surroundings.replicas = std::max(1, counting ? *counting->replicas : static_cast<int>(live.size()));
  surroundings.surge = counting ? counting->surge : 0;
  return surroundings;
}

}  // namespace snug
