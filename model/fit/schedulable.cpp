#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "model/fit/rules.h"
#include "model/quantity.h"

namespace snug::fitting {
namespace {

std::vector<Totals> possible_nodes(const Inputs& in) {
  std::vector<Totals> rooms = in.surroundings.nodes.largest;
  if (!pinned_to_node(in.terms.pod.placement)) {
    rooms.insert(rooms.end(), in.surroundings.declared_nodes.begin(), in.surroundings.declared_nodes.end());
  }
  return rooms;
}

Totals smaller_of(const Totals& a, const Totals& b) { return {std::min(a.cpu, b.cpu), std::min(a.memory, b.memory)}; }

/// The containers' requests must fit the pod's request, which itself must fit its limit.
Amounts room_for_requests(const Resources& pod_level) {
  return {pod_level.requests.cpu ? pod_level.requests.cpu : pod_level.limits.cpu,
          pod_level.requests.memory ? pod_level.requests.memory : pod_level.limits.memory};
}

}  // namespace

void keep_requests_inside_pod_resources(Draft& draft) {
  const Resources& pod_level = draft.pod.pod_resources;
  cap_requests(draft, {Reason::pod_resources, "the pod's spec.resources", {.requests = room_for_requests(pod_level)}});
}

void keep_limits_inside_pod_resources(Draft& draft) {
  draft.for_each_slot([&]<Unit U>(Slot<U>& slot) {
    slot.most_limit = std::min(slot.most_limit, draft.pod.pod_resources.limits.of<U>().value_or(U::max()));
    if (slot.writes_limit && draft.pod.pod_resources.limits.of<U>() == slot.most_limit &&
        slot.limit() > slot.most_limit) {
      draft.cut(
          slot, Reason::pod_resources,
          fmt::format("a limit of {} wanted, but the pod's is {}", to_text(slot.limit()), to_text(slot.most_limit)));
      slot.limit() = slot.most_limit;
    }
  });
}

std::optional<Cut> pod_resources_refusal(const Pod& pod) {
  std::optional<Cut> refusal;
  if (pod.pod_resources == Resources{}) {
    return refusal;
  }
  const Resources total = containers_total(pod);
  for_each_resource([&]<Unit U>(U) {
    const U most_limit = pod.pod_resources.limits.of<U>().value_or(U::max());
    const auto too_high = [&](const Container& container) {
      return or_zero<U>(container.resources.limits) > most_limit;
    };
    if (or_zero<U>(total.requests) > room_for_requests(pod.pod_resources).of<U>().value_or(U::max()) ||
        std::ranges::any_of(pod.containers, too_high)) {
      refusal = Cut{"", U::resource, Reason::pod_resources, "the containers would not fit the pod's spec.resources"};
    }
  });
  return refusal;
}

/// Of the nodes that hold what the pod keeps in any case, the one that grants the most memory, since a lack of memory
/// kills, and then the most CPU.
std::optional<Ceiling> node_ceiling(const Draft& draft) {
  const std::vector<Totals> rooms = possible_nodes(draft.in);
  const Totals wanted = total_requests(draft.pod);
  const Totals kept = smaller_of(wanted, total_requests(draft.before));
  const auto best = std::ranges::max_element(rooms, {}, [&](const Totals& room) {
    const Totals granted = smaller_of(room, wanted);
    return std::tuple(covers(room, kept), granted.memory, granted.cpu);
  });
  if (best == rooms.end()) {
    return std::nullopt;
  }
  return on_containers({Reason::node_size, "the largest node", {.requests = {best->cpu, best->memory}}}, draft.pod,
                       beside_containers(draft.in));
}

void warn_of_limits_above_nodes(Draft& draft) {
  const std::vector<Totals> rooms = possible_nodes(draft.in);
  draft.for_each_slot([&]<Unit U>(const Slot<U>& slot) {
    if (slot.writes_limit && slot.facts.rule == LimitRule::proportional && slot.limit() > slot.facts.template_limit &&
        !rooms.empty() && std::ranges::all_of(rooms, [&](const Totals& room) { return slot.limit() > room.of<U>(); })) {
      draft.cut(slot, Reason::limit_exceeds_nodes,
                fmt::format("the limit ratio gives {}, more than any node has", to_text(slot.limit())));
    }
  });
}

}  // namespace snug::fitting
