#include "model/scheduling.h"

#include <algorithm>

#include "model/resize_cost.h"

namespace snug {
namespace {

/// The places that pods on their way may take away, wherever they land.
std::int64_t places_spoken_for(std::span<const Arrival> arrivals, const Totals& each) {
  std::int64_t places = 0;
  for (const Arrival& arrival : arrivals) {
    std::int64_t most = 0;
    for_each_resource([&]<Unit U>(U zero) {
      const std::int64_t own = each.of<U>().count();
      most = each.of<U>() > zero ? std::max(most, (arrival.requests.of<U>() + U(own - 1)).count() / own) : most;
    });
    places += std::min<std::int64_t>(most, std::numeric_limits<int>::max()) * arrival.pods;
  }
  return places;
}

std::vector<Vacancy> vacancies_for(const Pod& pod, const Surroundings& surroundings) {
  std::vector<Vacancy> vacancies = surroundings.vacancies;
  if (surroundings.node != nullptr && takes(*surroundings.node, pod.placement)) {
    vacancies.push_back({room_on(*surroundings.node), {scheduled_requests(pod), 1}});
  }
  if (!inherits_room(pod, surroundings)) {
    std::erase_if(vacancies, [](const Vacancy& each) { return each.leaving.pods > 0; });
  }
  return vacancies;
}

Room once_left(const Vacancy& vacancy) {
  const auto& [room, leaving] = vacancy;
  return {{room.amounts.cpu + leaving.amounts.cpu, room.amounts.memory + leaving.amounts.memory},
          std::min(room.pods, std::numeric_limits<int>::max() - leaving.pods) + leaving.pods};
}

}  // namespace

bool could_preempt(const Pod& pod, std::int32_t lowest_priority) {
  return pod.preempts && pod.priority > lowest_priority;
}

bool could_preempt_unseen(const Pod& pod, const Surroundings& surroundings) {
  const bool others_may_follow =
      surroundings.unforeseen && surroundings.vacancies.empty() && !pinned_to_node(pod.placement);
  return (!surroundings.sees_all_pods && could_preempt(pod, 0)) ||
         (others_may_follow && could_preempt(pod, surroundings.nodes.lowest_priority));
}

bool inherits_room(const Pod& pod, const Surroundings& surroundings) {
  const bool comes_after = is_owned_by(pod, "apps", "StatefulSet") || is_owned_by(pod, "apps", "DaemonSet");
  return comes_after || !could_preempt(pod, surroundings.nodes.lowest_priority);
}

bool has_room_for(int pods, const Totals& each, const Totals& usual, const Pod& pod, const Surroundings& surroundings) {
  const auto& rooms = surroundings.nodes.rooms;
  if (rooms == nullptr && surroundings.node == nullptr) {
    return true;
  }
  const std::int64_t needed = pods + places_spoken_for(surroundings.arrivals, each);
  // Where only some of the nodes will do, and snug cannot tell which, each must be as good as it is for `usual`.
  bool as_good_everywhere = true;
  const auto judge = [&](const Room& room) {
    as_good_everywhere &= places_in(room, each) >= std::min<std::int64_t>(places_in(room, usual), needed);
    return places_in(room, each);
  };
  std::int64_t sure = 0;
  std::int64_t places = 0;
  for (const Vacancy& vacancy : vacancies_for(pod, surroundings)) {
    const int there = judge(once_left(vacancy));
    sure += there;
    places += there - places_in(vacancy.room, each);
  }
  const bool any_node_will_do = !pod.placement.has_other_needs || pinned_to_node(pod.placement);
  for (const Room& room : rooms == nullptr ? std::span<const Room>() : *rooms) {
    if (any_node_will_do && places >= needed) {
      break;
    }
    places += judge(room);
  }
  return sure >= needed || (places >= needed && (any_node_will_do || as_good_everywhere));
}

int pods_to_come(const Pod& pod, const Surroundings& surroundings) {
  return pinned_to_node(pod.placement) ? 1 : std::max(surroundings.missing, 1);
}

bool may_wait_for_node(const Totals& each, const Terms& terms, const Surroundings& surroundings) {
  const Pod& pod = terms.pod;
  const bool went_unanswered = terms.record.backoff && terms.now < terms.record.backoff->until;
  if (could_preempt(pod, surroundings.nodes.lowest_priority) || pinned_to_node(pod.placement) || went_unanswered) {
    return false;
  }
  const bool has_ready_pods =
      !surroundings.unforeseen && surroundings.peers->ready() - (pod.ready ? 1 : 0) >= surroundings.replicas;
  // Before Kubernetes 1.34 no memory limit may fall, and so no Guaranteed pod's request.
  const bool can_go_back = !terms.paused && !cannot_resize(pod, nullptr, terms.settings) &&
                           (terms.settings.kubernetes_minor >= 34 || qos_of(pod) != Qos::guaranteed);
  return (has_ready_pods && can_go_back) || declared_node_holds(each, pod, surroundings);
}

bool declared_node_holds(const Totals& each, const Pod& pod, const Surroundings& surroundings) {
  const auto holds = [&](const Totals& room) { return covers(room, each); };
  return !pinned_to_node(pod.placement) && std::ranges::any_of(surroundings.declared_nodes, holds);
}

}  // namespace snug
