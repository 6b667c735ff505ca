#include <algorithm>

#include "model/fit/rules.h"

namespace snug {
namespace {

Millicores boosted_request(const Container& container, Millicores base, const StartupBoost& boost,
                           const ContainerPolicy& policy, std::optional<Millicores> most) {
  const Millicores wanted = std::min(base * boost.factor + boost.extra, most.value_or(Millicores::max()));
  const std::optional<Millicores> limit = container.resources.limits.cpu;
  return policy.requests_only && limit && wanted > *limit ? *limit - 1_m : wanted;
}

}  // namespace

/// The boost is fitted as a resize would be, since a resize has to take it away again.
Sizes with_boost(const Pod& pod, const Sizes& base, const Vpa& vpa, const Surroundings& surroundings,
                 std::optional<Millicores> most, Time now) {
  Vpa unbounded{.record = {.hpa_until = vpa.record.hpa_until}};
  Targets targets;
  for (const Container& container : pod.containers) {
    const std::optional<StartupBoost> boost = boost_for(vpa, container.name);
    if (!boost || !is_sized(container, vpa, surroundings.pod_template)) {
      continue;
    }
    const ContainerPolicy& policy = policy_for(vpa, container.name);
    const Millicores request = boosted_request(
        container, fitting::or_zero<Millicores>(base.at(container.name).requests), *boost, policy, most);
    if (request > fitting::or_zero<Millicores>(container.resources.requests)) {
      unbounded.policies.push_back({.container = container.name, .requests_only = policy.requests_only});
      targets[container.name].cpu = request;
    }
  }
  return targets.empty() ? sizes_of(pod) : fit_running(pod, targets, unbounded, surroundings, {}, now).sizes;
}

}  // namespace snug
