#include "model/own_size.h"

#include <algorithm>

namespace snug {

/// The DaemonSet controller names the node in every term of the pod's affinity.
std::string_view node_of(const Pod& pod) {
  if (!pod.node.empty() || pod.placement.affinity.empty()) {
    return pod.node;
  }
  for (const Requirement& each : pod.placement.affinity.front()) {
    if (each.key == name_field && each.op == Requirement::Operator::in && each.values.size() == 1) {
      return each.values.front();
    }
  }
  return {};
}

const ByName<OwnSize>& own_sizes_of(const Vpa& vpa, std::string_view container) {
  static const ByName<OwnSize> none;
  const ByName<OwnSize>* found = vpa.observed ? find_in(vpa.observed->own_sizes, container) : nullptr;
  return found != nullptr ? *found : none;
}

const OwnSize& own_size_of(const Vpa& vpa, const Pod& pod, std::string_view container) {
  static constexpr OwnSize none;
  const ByName<OwnSize>& sizes = own_sizes_of(vpa, container);
  const OwnSize* found = sizes.empty() ? nullptr : find_in(sizes, node_of(pod));
  return found != nullptr ? *found : none;
}

Amounts target_for(const Vpa& vpa, const Pod& pod, std::string_view container) {
  const Amounts& shared = target_of(vpa, container);
  const Amounts& own = own_size_of(vpa, pod, container).target;
  return {.cpu = std::max(shared.cpu, own.cpu), .memory = std::max(shared.memory, own.memory)};
}

ContainerObserved observed_for(const Vpa& vpa, const Pod& pod, std::string_view container) {
  ContainerObserved observed = observed_of(vpa, container);
  const OwnSize& own = own_size_of(vpa, pod, container);
  observed.peak.memory = std::max(observed.peak.memory, own.memory_peak);
  if (own.kill_limit > observed.kill_limit || own.kill_limit_until > observed.kill_limit_until) {
    observed.kill_limit = std::max(observed.kill_limit, own.kill_limit);
    observed.kill_limit_until = std::max(observed.kill_limit_until, own.kill_limit_until);
    observed.leak_cap = own.leak_cap;
  }
  return observed;
}

}  // namespace snug
