#include "controller/loops/wanted_pods.h"

#include <algorithm>

namespace snug {
namespace {

WantedPod wanted_pod(const Pod& pod, const Owner* target) {
  const auto limited = [](const Container& each) { return resources_in_force(each).limits.cpu.has_value(); };
  return {.key = pod.key,
          .node = pod.node,
          .selector = target && target->selector ? to_string(*target->selector) : "",
          .has_cpu_limit = std::ranges::any_of(pod.containers, limited)};
}

Task<std::vector<WantedPod>> list_wanted(const Cache& cache) {
  std::vector<WantedPod> wanted;
  Pace pace;
  for (auto key = cache.pods.after({}); key; key = cache.pods.after(*key)) {
    const Pod& pod = *cache.pods.find(*key);
    if (const auto vpas = cache.vpas_above(key->ns, pod.owner); pod.phase == Phase::running && !vpas.empty()) {
      wanted.push_back(wanted_pod(pod, cache.owners.find(owner_key(key->ns, vpas.front()->target_ref))));
    }
    co_await pace.step();
  }
  co_return wanted;
}

}  // namespace

Task<WantedPods> wanted_pods(const Cache& cache) {
  WantedPods wanted{.list = [&cache] { return list_wanted(cache); }};
  const Family& family = cache.family();
  Pace pace;
  for (const std::string& ns : family.namespaces()) {
    for (const auto& [owner, kin] : family.in(ns)) {
      if (const std::size_t pods = kin.vpas.empty() ? 0 : family.live_pods_below(owner); pods > 0) {
        wanted.by_namespace[ns] += pods;
      }
    }
    co_await pace.step();
  }
  co_return wanted;
}

}  // namespace snug
