#include <algorithm>

#include "model/fit/rules.h"
#include "model/left_alone.h"

/// The limit rule `Remove`. A resize cannot take a limit away, so it concerns only new pods.
namespace snug::fitting {
namespace {

/// The limits of a pod's containers add up, so without one the sum may be below the pod's minimum.
bool needs_cpu_limit(const LimitRangeItem& item) {
  return item.defaults.limits.cpu || item.max.cpu || item.max_ratio_milli.cpu || (item.whole_pod && item.min.cpu);
}

std::string_view why_limit_is_needed(const Container& container, const Pod& pod, const Inputs& in) {
  const Runtime& runtime = container.runtime;
  if (class_of(pod, in) == Qos::guaranteed) {
    return "the pod is Guaranteed";
  }
  if (or_zero<Millicores>(container.resources.requests) == 0_m) {
    return "it requests no CPU, so the limit may be what sets the pod's QoS class";
  }
  if (std::ranges::any_of(in.terms.limit_ranges, needs_cpu_limit)) {
    return "a LimitRange bounds CPU limits";
  }
  if (std::ranges::any_of(in.surroundings.quotas, [](const Quota& each) { return each.hard.limits.cpu.has_value(); })) {
    return "a quota counts limits.cpu";
  }
  // A runtime that sizes its heap by the one limit sizes its threads by the other.
  return runtime.reads_cpu_limit || runtime.jvm || runtime.reads_memory_limit ? "the process may read its limit" : "";
}

}  // namespace

std::vector<Cut> remove_cpu_limits(Pod& pod, const Inputs& in) {
  const Terms& terms = in.terms;
  std::vector<Cut> cuts;
  if (terms.settings.limit_rules.cpu != LimitRule::remove) {
    return cuts;
  }
  for (Container& container : pod.containers) {
    const ContainerPolicy& policy = policy_for(terms.vpa, container.name);
    if (or_zero<Millicores>(container.resources.limits) == 0_m || policy.requests_only || !policy.controlled.cpu ||
        !is_sized(container, terms.vpa, terms.pod_template) || !admission_sees(container, terms.pod_template)) {
      continue;
    }
    if (const std::string_view why = why_limit_is_needed(container, pod, in); why.empty()) {
      container.resources.limits.cpu.reset();
    } else {
      cuts.push_back({container.name, Resource::cpu, Reason::limit_not_removed, std::string(why)});
    }
  }
  return cuts;
}

}  // namespace snug::fitting
