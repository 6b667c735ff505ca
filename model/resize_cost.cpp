#include "model/resize_cost.h"

#include <fmt/format.h>

#include <algorithm>

namespace snug {
namespace {

bool lacks_resize_status(const Container& container) {
  return container.kind == ContainerKind::regular && container.status.running_since && !container.status.in_force;
}

Cut unsupported(std::string detail) { return {.reason = Reason::resize_unsupported, .detail = std::move(detail)}; }

}  // namespace

std::optional<Cut> cannot_resize(const Pod& pod, const Node* node, const Settings& settings) {
  if (!settings.in_place) {
    return Cut{.reason = Reason::in_place_disabled};
  }
  if (settings.kubernetes_minor < 33) {
    return unsupported(fmt::format("Kubernetes 1.{} has no resize API", settings.kubernetes_minor));
  }
  if (pod.windows || (node != nullptr && node->windows)) {
    return unsupported("Windows pods cannot be resized");
  }
  if (std::ranges::any_of(pod.containers, lacks_resize_status)) {
    return unsupported("the node's kubelet cannot resize pods");
  }
  if (pod.pod_resources != Resources{} && settings.kubernetes_minor < 36) {
    return unsupported("a pod with spec.resources cannot be resized before Kubernetes 1.36");
  }
  if (pod.has_hugepages) {
    // No release is known to have the fix, kubernetes/kubernetes#141991.
    return unsupported("a resize would make the kubelet set the pod's limit on hugepages to zero");
  }
  if (qos_of(pod) == Qos::best_effort) {
    return Cut{.reason = Reason::qos_class, .detail = "a BestEffort pod cannot be given requests"};
  }
  return std::nullopt;
}

Verdict verdict_on(const WorkloadRecord& seen, std::string_view container, Resource resource) {
  const auto* verdicts = find_in(seen.verdicts, container);
  return verdicts == nullptr ? Verdict::untried : of(*verdicts, resource);
}

Cost cost_of(const Container& container, Resource resource, const WorkloadRecord& seen) {
  const bool restarts =
      of(container.restarts_on_resize, resource) || verdict_on(seen, container.name, resource) == Verdict::restarts;
  return restarts ? Cost::restart : Cost::free;
}

bool needs_restart_to_lower_limit(const Container& container, Resource resource, const WorkloadRecord& seen) {
  const Runtime& runtime = container.runtime;
  const bool read = resource == Resource::cpu ? runtime.reads_cpu_limit : runtime.jvm || runtime.reads_memory_limit;
  return read && cost_of(container, resource, seen) == Cost::free;
}

bool can_change_freely(const Pod& pod, const Container& container, Resource resource, const WorkloadRecord& seen,
                       const Settings& settings) {
  // Only an attempt tells whether the API server resizes a pod with claims, so nothing may count on it.
  return std::ranges::none_of(pod.containers, &Container::has_claims) &&
         cost_of(container, resource, seen) == Cost::free && !cannot_resize(pod, nullptr, settings);
}

bool changes_freely(const Pod& pod, const Container& container, Resource resource, const Vpa& vpa,
                    const Settings& settings) {
  return resizes_pods(vpa) && can_change_freely(pod, container, resource, vpa.record, settings);
}

}  // namespace snug
