#include "cluster/cache/lookup.h"

#include <algorithm>
#include <tuple>

namespace snug {
namespace {

/// As `web-canary` is to `web`, for a ReplicaSet named `web-canary-7`.
bool has_closer_namesake(const Cache& cache, const Pod& pod, OwnerRef target) {
  const std::string& child = pod.owner->name;
  while (true) {
    const auto dash = child.find('-', target.name.size() + 1);
    if (dash == std::string::npos) {
      return false;
    }
    target.name = child.substr(0, dash);
    if (cache.owners.find(owner_key(pod.key.ns, target))) {
      return true;
    }
  }
}

/// Controllers name what they create after themselves, which keeps apart targets whose selectors overlap.
bool probably_below(const Cache& cache, const Pod& pod, const Vpa& vpa) {
  if (pod.owner->kind == vpa.target_ref.kind || !pod.owner->name.starts_with(vpa.target_ref.name + "-")) {
    return false;
  }
  const Owner* target = cache.owners.find(owner_key(vpa.key.ns, vpa.target_ref));
  if (!target || has_closer_namesake(cache, pod, vpa.target_ref)) {
    return false;
  }
  // A CronJob has no selector, and its template need have no label.
  return target->selector ? matches(*target->selector, pod.labels)
                          : target->self.kind == "CronJob" && pod.owner->kind == "Job";
}

/// The VPAs above each target that the pod is probably below. The longest name is the best guess.
std::vector<const Vpa*> vpas_by_selector(const Cache& cache, const Pod& pod) {
  const Vpa* best = nullptr;
  for (const Vpa& vpa : cache.vpas.in(pod.key.ns)) {
    if (probably_below(cache, pod, vpa) && (!best || vpa.target_ref.name.size() > best->target.name.size())) {
      best = &vpa;
    }
  }
  return best ? cache.vpas_above(pod.key.ns, best->target) : std::vector<const Vpa*>{};
}

bool owner_has_yet_to_arrive(const Cache& cache, const Pod& pod) {
  return pod.owner && !cache.owners.find(owner_key(pod.key.ns, *pod.owner));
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

/// The cache remembers each placement that it is asked about. Anyone may send a pod for review, so it is asked only
/// about those of pods that exist.
NodeRoom room_among(const Cache& cache, const Pod& pod, const std::vector<const Pod*>& others) {
  if (!pod.uid.empty() || std::ranges::find(others, pod.placement, &Pod::placement) != others.end()) {
    return cache.room_for(pod.placement);
  }
  std::vector<const Node*> nodes;
  for (const Key& key : std::views::keys(cache.nodes.all())) {
    nodes.push_back(cache.node(key.name));
  }
  return room_for(pod.placement, nodes);
}

}  // namespace

const Vpa* vpa_for(const Cache& cache, const Pod& pod, const std::function<bool(const Vpa&)>& eligible) {
  auto candidates = cache.vpas_above(pod.key.ns, pod.owner);
  if (candidates.empty() && owner_has_yet_to_arrive(cache, pod)) {
    candidates = vpas_by_selector(cache, pod);
  }
  std::erase_if(candidates, [&](const Vpa* vpa) { return !eligible(*vpa); });
  const auto first =
      std::ranges::min_element(candidates, {}, [](const Vpa* vpa) { return std::tie(vpa->created, vpa->key.name); });
  return first == candidates.end() ? nullptr : *first;
}

std::vector<const Pod*> live_pods(const Cache& cache, const Vpa& vpa) {
  auto pods = cache.pods_below(vpa.key.ns, vpa.target_ref);
  std::erase_if(pods, [](const Pod* pod) { return !is_live(*pod); });
  return pods;
}

std::vector<const Owner*> owners_of(const Cache& cache, const Vpa& vpa, const Pod& pod) {
  std::vector<const Owner*> owners;
  for (const OwnerRef& ancestor :
       cache.ancestors(vpa.key.ns, owner_has_yet_to_arrive(cache, pod) ? vpa.target_ref : pod.owner)) {
    if (const Owner* owner = cache.owners.find(owner_key(vpa.key.ns, ancestor))) {
      owners.push_back(owner);
    }
  }
  return owners;
}

Surroundings surroundings_of(const Cache& cache, const Vpa& vpa, const Pod& pod) {
  const std::string& ns = vpa.key.ns;
  Surroundings surroundings;
  for (const auto& rules : cache.limit_ranges.in(ns)) {
    surroundings.limit_ranges.insert(surroundings.limit_ranges.end(), rules.begin(), rules.end());
  }
  std::ranges::copy(cache.quotas.in(ns), std::back_inserter(surroundings.quotas));
  surroundings.declared_nodes = cache.declared_nodes;
  for (const Pod* other : cache.pods_below(ns, vpa.target_ref)) {
    if (other->phase != Phase::succeeded && other->phase != Phase::failed) {
      (other->deleting ? surroundings.leaving : surroundings.pods).push_back(other);
    }
  }
  surroundings.nodes = room_among(cache, pod, surroundings.pods);

  auto scalable = cache.ancestors(ns, pod.owner);
  scalable.push_back(vpa.target_ref);
  std::ranges::copy_if(cache.hpas.in(ns), std::back_inserter(surroundings.hpas),
                       [&](const Hpa& hpa) { return std::ranges::find(scalable, hpa.target_ref) != scalable.end(); });

  const auto owners = owners_of(cache, vpa, pod);
  const auto templated =
      std::ranges::find_if(owners, [](const Owner* owner) { return owner->pod_template.has_value(); });
  if (templated != owners.end()) {
    surroundings.pod_template = &*(*templated)->pod_template;
  }
  const Owner* counting = counting_owner(owners);
  surroundings.replicas = std::max(1, counting ? *counting->replicas : static_cast<int>(surroundings.pods.size()));
  surroundings.surge = counting ? counting->surge : 0;
  return surroundings;
}

bool upstream_acts_in(const Cache& cache, const std::string& ns) {
  const Namespace* space = cache.namespaces.find({.name = ns});
  return std::ranges::any_of(cache.upstream_namespaces,
                             [&](const Selector& covered) { return !space || matches(covered, space->labels); });
}

bool upstream_recommends(const Cache& cache, const Vpa& vpa, Time now) {
  // It rewrites the status on most of its one-minute passes, though not while every figure is at a bound.
  constexpr Duration three_passes = std::chrono::minutes(3);
  return vpa.upstream_wrote && (now - *vpa.upstream_wrote < three_passes || upstream_acts_in(cache, vpa.key.ns));
}

std::optional<Time> paused_until(const Cache& cache, const Vpa& vpa) {
  std::optional<Time> until = vpa.paused_until;
  for (const std::string& ns : {vpa.key.ns, cache.own_namespace}) {
    if (const Namespace* space = cache.namespaces.find({.name = ns})) {
      until = std::max(until, space->paused_until);
    }
  }
  return until;
}

}  // namespace snug
