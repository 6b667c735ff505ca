#include "cluster/cache/policy_lookup.h"

#include "cluster/cache/windows.h"

namespace snug {

std::shared_ptr<const SizingPolicy> sizing_policy_for(const Cache& cache, const std::string& ns,
                                                      const OwnerRef& workload) {
  static const Labels unknown;
  const Namespace* space = cache.sizing_policies.all().empty() ? nullptr : cache.namespaces.find({.name = ns});
  if (space == nullptr) {
    return nullptr;
  }
  const Owner* owner = cache.owners.find(owner_key(ns, workload));
  std::shared_ptr<const SizingPolicy> best;
  for (const StoredPolicy& each : std::views::values(cache.sizing_policies.all())) {
    if (selects(*each.spec, space->labels, owner != nullptr ? owner->labels : unknown) &&
        (!best || outranks(*each.spec, *best))) {
      best = each.spec;
    }
  }
  return best;
}

Time windows_open_at(const Cache& cache, const Vpa& vpa, Time now) {
  const auto opens = [&](const SizingPolicy& policy) { return policy.windows ? next_open(*policy.windows, now) : now; };
  Time at = vpa.sizing_policy ? opens(*vpa.sizing_policy) : now;
  // Without the labels of its namespace or of its target, any policy may turn out to be the one.
  const Namespace* space = cache.namespaces.find({.name = vpa.key.ns});
  if (space == nullptr || cache.owners.find(owner_key(vpa.key.ns, vpa.target_ref)) == nullptr) {
    for (const StoredPolicy& each : std::views::values(cache.sizing_policies.all())) {
      if (space == nullptr || selects_namespace(*each.spec, space->labels)) {
        at = std::max(at, opens(*each.spec));
      }
    }
  }
  return at > now ? at : Time{};
}

}  // namespace snug
