#include "controller/loops/workload_view.h"

#include <algorithm>

#include "cluster/cache/lookup.h"
#include "cluster/cache/policy_lookup.h"

namespace snug {
namespace {

std::vector<const Pod*> candidates_of(const Cache& cache, const Vpa& vpa) {
  const std::string& ns = vpa.key.ns;
  if (vpa.target_ref.kind == "Pod" && vpa.key == owner_key(ns, vpa.target_ref)) {
    const Pod* bare = cache.pods.find({.ns = ns, .name = vpa.target_ref.name});
    return bare && !bare->owner ? std::vector{bare} : std::vector<const Pod*>{};
  }
  std::vector<const Pod*> pods = cache.pods_below(ns, vpa.target_ref);
  std::ranges::copy(cache.casualties_below(ns, vpa.target_ref), std::back_inserter(pods));
  return pods;
}

}  // namespace

Vpa stand_in_for(const Cache& cache, const Pod& pod) {
  const OwnerRef top = pod.owner ? cache.ancestors(pod.key.ns, pod.owner).back() : OwnerRef{"", "Pod", pod.key.name};
  return {.key = owner_key(pod.key.ns, top),
          .target_ref = top,
          .mode = UpdateMode::off,
          .limits = {LimitRule::keep, LimitRule::keep}};
}

WorkloadView::WorkloadView(const Cache& cache, const Vpa& vpa, const Settings& flags, const RecentUsage& usage,
                           Time now)
    : lookup_(cache, vpa, flags, now) {
  const std::string& ns = vpa.key.ns;
  const auto limit_ranges = cache.limit_ranges_in(ns);
  workload = {.vpa = &vpa,
              .settings = lookup_.settings,
              .limit_ranges = {limit_ranges.begin(), limit_ranges.end()},
              .hpas = lookup_.hpas,
              .cpu_peaks = usage.cpu_peaks_of(vpa.key, now),
              .failed_create = cache.failed_create_below(ns, vpa.target_ref),
              .windows_open_at = windows_open_at(cache, vpa, now),
              .paused = lookup_.paused,
              .vpa_deleted = vpa.key == owner_key(ns, vpa.target_ref),
              .surroundings = [this](const Member& member) { return lookup_.surroundings_of(*member.pod); }};

  const Pod* last = nullptr;
  const Vpa* governing = nullptr;
  std::vector<const Owner*> owners;
  for (const Pod* pod : candidates_of(cache, vpa)) {
    // Both follow from a pod's owner, and from its labels while that owner is not cached.
    if (last == nullptr || last->owner != pod->owner || last->labels != pod->labels) {
      last = pod;
      governing = vpa_for(cache, *pod);
      owners = owners_of(cache, vpa, *pod);
    }
    if (governing && governing->key != vpa.key) {
      rival = governing;
      continue;
    }
    const bool present = !pod->deleting || cache.pods.find(pod->key) == pod;
    const PodMemory& memory = memory_.emplace_back(present ? usage.memory_of(*pod, now) : PodMemory{});
    workload.members.push_back({.pod = pod,
                                .node = cache.node(pod->node),
                                .memory = memory.empty() ? nullptr : &memory,
                                .owners = owners,
                                .webhook_reaches = webhook_reaches(cache, *pod)});
  }
  for (const Pdb& pdb : cache.pdbs.in(ns)) {
    budget.pdbs.push_back(&pdb);
  }
}

}  // namespace snug
