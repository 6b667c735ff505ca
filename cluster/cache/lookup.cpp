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
bool probably_below(const Cache& cache, const Pod& pod, const OwnerRef& above) {
  if (pod.owner->kind == above.kind || !pod.owner->name.starts_with(above.name + "-")) {
    return false;
  }
  const Owner* target = cache.owners.find(owner_key(pod.key.ns, above));
  if (!target || has_closer_namesake(cache, pod, above)) {
    return false;
  }
  // A CronJob has no selector, and its template need have no label.
  return target->selector ? matches(*target->selector, pod.labels)
                          : target->self.kind == "CronJob" && pod.owner->kind == "Job";
}

/// The VPAs above each target that the pod is probably below. The longest name is the best guess.
std::vector<const Vpa*> vpas_by_selector(const Cache& cache, const Pod& pod) {
  std::optional<OwnerRef> best;
  for (const auto& [key, kin] : cache.family().in(pod.key.ns)) {
    if (kin.vpas.empty()) {
      continue;
    }
    const OwnerRef target = owner_named(key);
    if (probably_below(cache, pod, target) && (!best || target.name.size() > best->name.size())) {
      best = target;
    }
  }
  return cache.vpas_above(pod.key.ns, best);
}

bool owner_has_yet_to_arrive(const Cache& cache, const Pod& pod) {
  return pod.owner && !cache.owners.contains(owner_key(pod.key.ns, *pod.owner));
}

auto precedence_of(const Vpa* vpa) {
  return std::tuple(vpa->enrolled.has_value(), vpa->mode == UpdateMode::off, !sizes_new_pods(*vpa), vpa->created,
                    std::string_view(vpa->key.name));
}

}  // namespace

bool sizes_new_pods(const Vpa& vpa) {
  return vpa.mode != UpdateMode::off || vpa.boost ||
         std::ranges::any_of(vpa.policies, [](const ContainerPolicy& policy) { return policy.boost.has_value(); });
}

const Vpa* vpa_for(const Cache& cache, const Pod& pod) {
  auto candidates = cache.vpas_above(pod.key.ns, pod.owner);
  if (candidates.empty() && owner_has_yet_to_arrive(cache, pod)) {
    candidates = vpas_by_selector(cache, pod);
  }
  const auto first = std::ranges::min_element(candidates, {}, precedence_of);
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

const PodTemplate* pod_template_for(const Cache& cache, const Vpa& vpa, const Pod& pod) {
  if (const Owner* nearest = pod.owner ? cache.owners.find(owner_key(vpa.key.ns, *pod.owner)) : nullptr;
      nearest != nullptr && nearest->pod_template) {
    return &*nearest->pod_template;
  }
  for (const Owner* owner : owners_of(cache, vpa, pod)) {
    if (owner->pod_template) {
      return &*owner->pod_template;
    }
  }
  return nullptr;
}

bool in_one_chain(const Cache& cache, const std::string& ns, const OwnerRef& a, const OwnerRef& b) {
  return std::ranges::count(cache.ancestors(ns, a), b) > 0 || std::ranges::count(cache.ancestors(ns, b), a) > 0;
}

bool upstream_acts_in(const Cache& cache, const std::string& ns) {
  const Namespace* space = cache.namespaces.find({.name = ns});
  return std::ranges::any_of(cache.upstream_namespaces,
                             [&](const Selector& covered) { return !space || matches(covered, space->labels); });
}

bool webhook_reaches(const Cache& cache, const Pod& pod) {
  const Namespace* space = cache.namespaces.find({.name = pod.key.ns});
  const auto reaches = [&](const WebhookReach& reach) {
    return (!space || matches(reach.namespaces, space->labels)) && matches(reach.objects, pod.labels);
  };
  return std::ranges::all_of(std::views::values(cache.own_webhooks.all()),
                             [&](const auto& webhooks) { return std::ranges::any_of(webhooks, reaches); });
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
