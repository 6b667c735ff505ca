#include "model/sizing_policy.h"

#include <algorithm>
#include <tuple>

namespace snug {

bool selects_namespace(const SizingPolicy& policy, const Labels& ns) {
  return policy.namespaces && matches(*policy.namespaces, ns);
}

bool selects(const SizingPolicy& policy, const Labels& ns, const Labels& workload) {
  return selects_namespace(policy, ns) && policy.workloads && matches(*policy.workloads, workload);
}

bool names_namespace(const SizingPolicy& policy, std::string_view ns) {
  return policy.namespaces && std::ranges::any_of(*policy.namespaces, [&](const Requirement& each) {
           return each.key == namespace_name_label && each.op == Requirement::Operator::in &&
                  std::ranges::find(each.values, ns) != each.values.end();
         });
}

bool outranks(const SizingPolicy& a, const SizingPolicy& b) {
  return std::tie(b.priority, a.name) < std::tie(a.priority, b.name);
}

}  // namespace snug
