#include "model/node.h"

#include <algorithm>

namespace snug {
namespace {

bool tolerates(const Toleration& toleration, const Taint& taint) {
  return (toleration.effect.empty() || toleration.effect == taint.effect) &&
         (toleration.key.empty() || toleration.key == taint.key) &&
         (!toleration.value || *toleration.value == taint.value);
}

bool repels(const Taint& taint, const Placement& placement) {
  return taint.effect != "PreferNoSchedule" &&
         std::ranges::none_of(placement.tolerations, [&](const Toleration& each) { return tolerates(each, taint); });
}

/// Kubernetes sets these while a node is cordoned, starting or in trouble. They say nothing of where a pod belongs.
bool is_passing(const Taint& taint) {
  return taint.key.starts_with("node.kubernetes.io/") || taint.key.starts_with("node.cloudprovider.kubernetes.io/");
}

/// An empty term matches no node.
bool matches_term(const Selector& term, const Node& node) {
  return !term.empty() && std::ranges::all_of(term, [&](const Requirement& requirement) {
    return requirement.key == name_field ? matches({requirement}, {{requirement.key, node.name}})
                                         : matches({requirement}, node.labels);
  });
}

bool selects(const Placement& placement, const Node& node) {
  return matches(placement.node_selector, node.labels) &&
         (placement.affinity.empty() ||
          std::ranges::any_of(placement.affinity, [&](const Selector& term) { return matches_term(term, node); }));
}

const Requirement* pin_in(const Selector& selector) {
  const auto pin = std::ranges::find_if(selector, [](const Requirement& requirement) {
    return (requirement.key == name_field || requirement.key == hostname_label) &&
           requirement.op == Requirement::Operator::in && requirement.values.size() == 1;
  });
  return pin == selector.end() ? nullptr : &*pin;
}

}  // namespace

bool covers(const Totals& room, const Totals& need) { return room.cpu >= need.cpu && room.memory >= need.memory; }

bool may_run_on(const Placement& placement, const Node& node) {
  return selects(placement, node) &&
         std::ranges::none_of(node.taints, [&](const Taint& taint) { return repels(taint, placement); });
}

bool pinned_to_node(const Placement& placement) { return pin_of(placement) != nullptr; }

const Requirement* pin_of(const Placement& placement) {
  const Requirement* pin = pin_in(placement.node_selector);
  return pin == nullptr && placement.affinity.size() == 1 ? pin_in(placement.affinity.front()) : pin;
}

bool belongs_on(const Placement& placement, const Node& node) {
  return selects(placement, node) && std::ranges::none_of(node.taints, [&](const Taint& taint) {
           return !is_passing(taint) && repels(taint, placement);
         });
}

}  // namespace snug
