#include "cluster/cache/workload_lookup.h"

#include <algorithm>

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

Surroundings WorkloadLookup::surroundings_of(const Pod& pod) const {
  if (!census_) {
    census_ = take_census(cache_, vpa_);
  }
  Surroundings surroundings{
      .neighbours_need = census_->neighbours_need, .declared_nodes = cache_.declared_nodes, .peers = census_->peers};
  std::ranges::copy(cache_.quotas.in(vpa_.key.ns), std::back_inserter(surroundings.quotas));
  const bool placement_exists = !pod.uid.empty() || census_->placements.contains(pod.placement);
  surroundings.nodes = cache_.room_for(pod.placement, placement_exists);
  const Owner* counting = counting_owner(owners_of(cache_, vpa_, pod));
  surroundings.replicas = std::max(1, counting ? *counting->replicas : static_cast<int>(census_->live));
  surroundings.surge = counting ? counting->surge : 0;
  return surroundings;
}

}  // namespace snug
