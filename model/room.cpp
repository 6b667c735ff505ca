#include "model/room.h"

#include <algorithm>

namespace snug {
namespace {

void add_unless_covered(std::vector<Totals>& rooms, const Totals& room) {
  if (std::ranges::none_of(rooms, [&](const Totals& other) { return covers(other, room); })) {
    std::erase_if(rooms, [&](const Totals& other) { return covers(room, other); });
    rooms.push_back(room);
  }
}

Totals left_after(const Totals& whole, const Totals& taken) {
  return {.cpu = std::max(whole.cpu - taken.cpu, 0_m), .memory = std::max(whole.memory - taken.memory, 0_B)};
}

}  // namespace

Room room_on(const Node& node) {
  Room room{left_after(node.allocatable, node.requested), node.most_pods};
  for (const auto& [priority, pods] : node.pods_by_priority) {
    room.pods = std::max(room.pods - pods, 0);
  }
  return room;
}

int places_in(const Room& room, const Totals& each) {
  std::int64_t places = room.pods;
  for_each_resource([&]<Unit U>(U zero) {
    places = each.of<U>() > zero ? std::min(places, room.amounts.of<U>().count() / each.of<U>().count()) : places;
  });
  return static_cast<int>(places);
}

std::int32_t lowest_priority(const Node& node) {
  return node.pods_by_priority.empty() ? std::numeric_limits<std::int32_t>::max()
                                       : node.pods_by_priority.begin()->first;
}

/// A DaemonSet's pod tolerates the taints of a node that is cordoned or starting.
bool takes(const Node& node, const Placement& placement) {
  return (node.schedulable || pinned_to_node(placement)) && may_run_on(placement, node);
}

NodeRoom room_for(const Placement& placement, std::span<const Node* const> nodes) {
  NodeRoom room;
  std::vector<Room> rooms;
  for (const Node* node : nodes) {
    if (!belongs_on(placement, *node)) {
      continue;
    }
    add_unless_covered(room.largest, left_after(node->allocatable, node->daemon_sets));
    if (takes(*node, placement)) {
      rooms.push_back(room_on(*node));
      room.lowest_priority = std::min(room.lowest_priority, lowest_priority(*node));
    }
  }
  room.rooms = std::make_shared<const std::vector<Room>>(std::move(rooms));
  return room;
}

}  // namespace snug
