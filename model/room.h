#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "model/node.h"

/// What nodes have left for a pod.
namespace snug {

struct Room {
  Totals amounts;
  int pods = std::numeric_limits<int>::max();

  bool operator==(const Room&) const = default;
};

/// Allocatable less all that is on the node.
Room room_on(const Node& node);

/// How many pods that request `each` it holds.
int places_in(const Room& room, const Totals& each);

/// Of the pods on the node; the highest possible if it has none.
std::int32_t lowest_priority(const Node& node);

/// Whether the scheduler would put such a pod there now.
bool takes(const Node& node, const Placement& placement);

/// What the nodes that a pod may run on can hold. It is cheap to copy.
struct NodeRoom {
  std::vector<Totals> largest;                     ///< Allocatable less DaemonSets, unless another covers it.
  std::shared_ptr<const std::vector<Room>> rooms;  ///< Of each node that takes the pod. Null if nodes are unknown.
  std::int32_t lowest_priority = std::numeric_limits<std::int32_t>::max();
};

NodeRoom room_for(const Placement& placement, std::span<const Node* const> nodes);

}  // namespace snug
