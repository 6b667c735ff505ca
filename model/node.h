#pragma once

#include <compare>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/resources.h"
#include "model/selector.h"

namespace snug {

struct Taint {
  std::string key;
  std::string value;
  std::string effect;

  bool operator==(const Taint&) const = default;
};

struct Toleration {
  std::string key;
  std::optional<std::string> value;  ///< Empty for the operator `Exists`.
  std::string effect;

  auto operator<=>(const Toleration&) const = default;
};

inline constexpr std::string_view name_field = "metadata.name";
inline constexpr std::string_view hostname_label = "kubernetes.io/hostname";

/// Where a pod may run.
struct Placement {
  Selector node_selector;
  /// Required node affinity: any one term. `matchFields` appear under the key `name_field`.
  std::vector<Selector> affinity;
  std::vector<Toleration> tolerations;
  /// The scheduler also checks what snug does not: volumes, other pods, ports, devices or huge pages.
  bool has_other_needs = false;

  auto operator<=>(const Placement&) const = default;
};

struct Node {
  std::string name;
  Labels labels;
  std::vector<Taint> taints;
  bool schedulable = true;  ///< Ready and not cordoned.
  bool windows = false;
  int kubelet_minor = 0;
  bool memory_pressure = false;            ///< Its kubelet reports that now.
  std::optional<Time> memory_pressure_at;  ///< When the node itself last ran out of memory.
  Totals allocatable;
  Totals requested;    ///< By all its pods, as the scheduler counts them.
  Totals daemon_sets;  ///< The part of `requested` that belongs to DaemonSets and static pods.
  int most_pods = std::numeric_limits<int>::max();
  std::map<std::int32_t, int> pods_by_priority{};
};

/// Whether `room` has at least as much of both resources as `need`.
bool covers(const Totals& room, const Totals& need);

bool may_run_on(const Placement& placement, const Node& node);

/// Whether the placement allows only one named node, as a DaemonSet's pods do.
bool pinned_to_node(const Placement& placement);

/// What pins it, by the key `name_field` or `hostname_label`; else null.
const Requirement* pin_of(const Placement& placement);

/// Whether the pod may run there once the node is in order.
bool belongs_on(const Placement& placement, const Node& node);

}  // namespace snug
