#include "cluster/cache/neighbours.h"

#include <algorithm>
#include <map>

#include "cluster/cache/lookup.h"
#include "model/fit/quota.h"
#include "model/sizes.h"
#include "model/template.h"

namespace snug {
namespace {

using PodCounts = std::map<OwnerRef, std::int64_t>;

bool keeps_replicas(const Owner* owner) { return owner && owner->replicas && owner->pod_template && !owner->finished; }

/// A Deployment speaks for its ReplicaSets. A Rollout without a template or a known count gives them only its surge.
std::int64_t pods_to_come(const Cache& cache, const std::string& ns, const Owner& owner, PodCounts& most) {
  const Owner* parent = owner.owner ? cache.owners.find(owner_key(ns, *owner.owner)) : nullptr;
  if (!keeps_replicas(&owner) || keeps_replicas(parent)) {
    return owner.next_run;
  }
  const std::int64_t wanted = std::max<std::int64_t>(*owner.replicas, most[owner.self]);
  const auto live = static_cast<std::int64_t>(cache.family().live_pods_below(owner_key(ns, owner.self)));
  return wanted <= 0 ? 0 : wanted + std::max(owner.surge, parent ? parent->surge : 0) - live;
}

Resources times(Resources size, std::int64_t count) {
  for (Amounts* side : {&size.requests, &size.limits}) {
    for_each_resource([&]<Unit U>(U) { side->of<U>() = or_zero<U>(*side) * count; });
  }
  return size;
}

}  // namespace

ByName<Resources> neighbours_need(const Cache& cache, const std::string& ns, const OwnerRef& own,
                                  std::span<const Quota> quotas) {
  ByName<Resources> need;
  if (quotas.empty()) {
    return need;
  }
  PodCounts most;
  for (const Hpa& hpa : cache.hpas.in(ns)) {
    most[hpa.target_ref] = std::max<std::int64_t>(most[hpa.target_ref], hpa.max_replicas);
  }
  for (const Owner& owner : cache.owners.in(ns)) {
    const std::int64_t count = pods_to_come(cache, ns, owner, most);
    if (count <= 0 || !owner.pod_template || in_one_chain(cache, ns, owner.self, own)) {
      continue;
    }
    const Pod pod = with_defaults(pod_from(*owner.pod_template), cache.limit_ranges_in(ns));
    for (const Quota& quota : quotas) {
      if (in_scope(pod, quota)) {
        need[quota.name] = sum(need[quota.name], times(charge_of(pod), count));
      }
    }
  }
  return need;
}

}  // namespace snug
