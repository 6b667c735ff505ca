#include "model/left_alone.h"

#include <algorithm>

namespace snug {

bool is_sidecar(const Container& container, const PodTemplate* pod_template) {
  return container.kind == ContainerKind::native_sidecar || container.unobserved ||
         (pod_template != nullptr && !pod_template->containers.contains(container.name));
}

bool is_sized(const Container& container, const Vpa& vpa, const PodTemplate* pod_template) {
  return container.kind != ContainerKind::init && !container.skipped && !policy_for(vpa, container.name).off &&
         (!is_sidecar(container, pod_template) || names_container(vpa, container.name));
}

bool admission_sees(const Container& container, const PodTemplate* pod_template) {
  return !container.unobserved || (pod_template != nullptr && pod_template->containers.contains(container.name));
}

bool scaled_by_hpa(std::string_view container, Resource resource, const Terms& terms) {
  const auto any = [&](const auto& entries, const auto& counts) {
    return std::ranges::any_of(entries, [&](const auto& entry) {
      return (entry.first.empty() || entry.first == container) && counts(of(entry.second, resource));
    });
  };
  return any(terms.record.scalers, [](Scaler scaler) { return scaler != Scaler::none; }) ||
         any(terms.record.hpa_until, [&](Time until) { return terms.now < until; }) ||
         std::ranges::any_of(
             terms.hpas, [&](const Hpa& hpa) { return any(hpa.utilisation, [](int percent) { return percent > 0; }); });
}

bool hpa_keeps_request(std::string_view container, Resource resource, const Terms& terms) {
  return scaled_by_hpa(container, resource, terms) &&
         (of(terms.settings.limit_rules, resource) == LimitRule::proportional ||
          terms.pod.pod_resources != Resources{} || qos_of(terms.pod) != Qos::guaranteed);
}

}  // namespace snug
