#include "controller/admission/pod_sizing.h"

#include <algorithm>

#include "cluster/cache/lookup.h"

namespace snug {
namespace {

bool sizes_new_pods(const Vpa& vpa) {
  return vpa.mode != UpdateMode::off || vpa.boost ||
         std::ranges::any_of(vpa.policies, [](const ContainerPolicy& policy) { return policy.boost.has_value(); });
}

/// A pod that is copied from another, or restored from a backup, brings annotations that describe that other pod.
void forget_past(Pod& pod) {
  pod.uid.clear();
  pod.phase = Phase::pending;
  pod.admitted = false;
  pod.record = {};
  for (Container& container : pod.containers) {
    container.unobserved = false;
    container.before_boost.reset();
    container.status = {};
  }
}

/// During a pause nothing shrinks, so a new pod is no smaller than the last one.
void keep_last_size(Aims& targets, const std::vector<const Pod*>& pods) {
  const auto newest = std::ranges::max_element(pods, {}, &Pod::created);
  if (newest == pods.end()) {
    return;
  }
  for (const Container& container : (*newest)->containers) {
    const auto target = targets.find(container.name);
    if (target == targets.end()) {
      continue;
    }
    const Amounts& last = container.resources.requests;
    if (target->second.cpu && !container.before_boost) {
      target->second.cpu = std::max(target->second.cpu, last.cpu);
    }
    if (target->second.memory) {
      target->second.memory = std::max(target->second.memory, last.memory);
    }
  }
}

}  // namespace

std::optional<PodSizing> size_new_pod(Pod pod, const Cache& cache, Millicores most_boost, Time now) {
  const Vpa* vpa = vpa_for(cache, pod, sizes_new_pods);
  if (vpa == nullptr || !vpa->problems.empty()) {
    return std::nullopt;
  }
  forget_past(pod);
  const Surroundings surroundings = surroundings_of(cache, *vpa, pod);
  pod = with_defaults(std::move(pod), surroundings.limit_ranges);
  pod.record.original = sizes_of(pod);

  PodSizing sizing{
      .vpa = vpa, .original = pod.record.original, .targets = with_floors(targets_of(*vpa), vpa->record.floors, now)};
  if (paused_until(cache, *vpa) > now) {
    keep_last_size(sizing.targets, surroundings.pods);
  }
  const Fit fitted = fit_new(pod, sizing.targets, *vpa, surroundings, now);
  // In mode Off the target is only the base of a boost.
  sizing.fit = vpa->mode == UpdateMode::off ? Fit{.sizes = sizing.original} : fitted;
  sizing.boosted = with_boost(with_sizes(std::move(pod), sizing.fit.sizes), fitted.sizes, *vpa, surroundings,
                              most_boost > 0_m ? std::optional(most_boost) : std::nullopt, now);
  return sizing;
}

}  // namespace snug
