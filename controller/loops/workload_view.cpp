#include "controller/loops/workload_view.h"

#include <algorithm>

#include "cluster/cache/lookup.h"

namespace snug {
namespace {

bool changes_running_pods(const Vpa& vpa) {
  const bool boosts = vpa.boost || std::ranges::any_of(vpa.policies, [](const auto& p) { return p.boost.has_value(); });
  return boosts || (vpa.mode != UpdateMode::off && vpa.mode != UpdateMode::initial);
}

}  // namespace

WorkloadView::WorkloadView(const Cache& cache, const Vpa& vpa, const RecentUsage& usage, Time now) {
  const std::string& ns = vpa.key.ns;
  workload.vpa = &vpa;
  workload.paused = paused_until(cache, vpa) > now;
  workload.surroundings = [&cache, &vpa](const Member& member) { return surroundings_of(cache, vpa, *member.pod); };

  std::set<OwnerRef> scalable{vpa.target_ref};
  for (const Pod* pod : cache.pods_below(ns, vpa.target_ref)) {
    if (pod->phase == Phase::succeeded || pod->phase == Phase::failed) {
      continue;
    }
    if (const Vpa* first = vpa_for(cache, *pod, changes_running_pods); first && first->key != vpa.key) {
      rival = changes_running_pods(vpa) ? first : nullptr;
      continue;
    }
    const PodMemory& memory = memory_.emplace_back(usage.memory_of(pod->key, now));
    workload.members.push_back({.pod = pod,
                                .node = cache.node(pod->node),
                                .memory = memory.empty() ? nullptr : &memory,
                                .owners = owners_of(cache, vpa, *pod)});
    std::ranges::move(cache.ancestors(ns, pod->owner), std::inserter(scalable, scalable.end()));
  }
  std::ranges::copy_if(cache.hpas.in(ns), std::back_inserter(workload.hpas),
                       [&](const Hpa& hpa) { return scalable.contains(hpa.target_ref); });
  for (const Pdb& pdb : cache.pdbs.in(ns)) {
    budget.pdbs.push_back(&pdb);
  }
}

}  // namespace snug
