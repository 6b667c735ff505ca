#include "model/following.h"

#include <algorithm>

#include "model/left_alone.h"
#include "model/resize_cost.h"
#include "model/room.h"
#include "model/sizes.h"

namespace snug {
namespace {

template <Unit U>
std::optional<U> published_for(const Container& container, const Terms& terms) {
  const auto& following = terms.vpa.following;
  if (!following || terms.now >= following->expires || terms.now < no_following_until(terms.record, U::resource) ||
      !resizes_pods(terms.vpa) || terms.vpa.restoring) {
    return std::nullopt;
  }
  const U* request = find_in(following->of<U>(), container.name);
  if (request == nullptr || !container.resources.requests.of<U>() ||
      cost_of(container, U::resource, terms.record) != Cost::free || qos_of(terms.pod) != Qos::burstable ||
      scaled_by_hpa(container.name, U::resource, terms)) {
    return std::nullopt;
  }
  return *request;
}

Bytes peak_within_target(const Container& container, const Vpa& vpa) {
  const Bytes target = or_zero<Bytes>(target_of(vpa, container.name));
  return std::min(whole_mebibytes(observed_of(vpa, container.name).peak.memory.value_or(target)), target);
}

/// A limit that keeps its ratio to the request would fall with it, and one that use presses on may hide the real need.
bool limit_leaves_room(const Container& container, const Terms& terms) {
  const std::optional<Bytes> limit = container.resources.limits.memory;
  if (!limit) {
    return true;
  }
  const bool in_ratio = terms.settings.limit_rules.memory == LimitRule::proportional &&
                        !policy_for(terms.vpa, container.name).requests_only;
  return !in_ratio && (*limit >= target_of(terms.vpa, container.name).memory ||
                       peak_within_target(container, terms.vpa) < scale_down(*limit, 95, 100));
}

std::optional<Bytes> published_memory(const Container& container, bool starting, const Terms& terms) {
  const std::optional<Bytes> request = published_for<Bytes>(container, terms);
  if (!request || is_young(terms.vpa, container.name) || !limit_leaves_room(container, terms) ||
      !changes_freely(terms.pod, container, Resource::memory, terms.vpa, terms.settings)) {
    return std::nullopt;
  }
  const Bytes* to_start = starting ? find_in(terms.vpa.following->memory_to_start, container.name) : nullptr;
  return to_start != nullptr ? std::max(*request, *to_start) : *request;
}

/// The peak, as far as the node has room. A pod's containers take that room in their order.
Bytes under_pressure(const Container& container, const Node& node, const Terms& terms) {
  Bytes room = room_on(node).amounts.memory;
  for (const Container& each : terms.pod.containers) {
    const Bytes has = or_zero<Bytes>(each.resources.requests);
    const Bytes peak = peak_within_target(each, terms.vpa);
    if (each.name == container.name) {
      return std::min(peak, has + room);
    }
    if (terms.vpa.following->memory.contains(each.name)) {
      room -= std::clamp(peak - has, 0_B, room);
    }
  }
  return {};
}

}  // namespace

std::optional<Millicores> followed_cpu(const Container& container, const Terms& terms) {
  return published_for<Millicores>(container, terms);
}

std::optional<Bytes> followed_memory(const Container& container, const Terms& terms) {
  const bool starting = !container.status.running_since || is_starting(terms.pod, container, terms.now);
  std::optional<Bytes> request = published_memory(container, starting, terms);
  if (!request) {
    return request;
  }
  // The figure may have no margin, so a request just below it must not pass for near enough.
  if (const Bytes has = *container.resources.requests.memory; has < *request) {
    request = std::max(*request, whole_mebibytes(least_rise(has)));
  }
  const bool lean = terms.vpa.observed && terms.vpa.observed->algorithm == Algorithm::lean;
  if (lean && terms.node != nullptr && terms.node->memory_pressure) {
    request = std::max(*request, under_pressure(container, *terms.node, terms));
  }
  return request;
}

std::optional<Bytes> followed_memory_of_new(const Container& container, const Terms& terms) {
  return published_memory(container, true, terms);
}

bool is_followed(const PodRecord& record, const std::string& container, Resource resource) {
  return resource == Resource::cpu ? std::ranges::count(record.followed, container) > 0
                                   : record.followed_memory.contains(container);
}

template <Unit U>
std::optional<U> resting_request(const PodRecord& record, const std::string& container) {
  const PerResource<const ByName<Millicores>*, const ByName<Bytes>*> all{&record.last_aims, &record.followed_memory};
  const U* request = find_in(*all.of<U>(), container);
  return request != nullptr ? std::optional(*request) : std::nullopt;
}

template std::optional<Millicores> resting_request(const PodRecord&, const std::string&);
template std::optional<Bytes> resting_request(const PodRecord&, const std::string&);

void record_following(PodRecord& record, const std::string& container, Millicores resting) {
  if (!is_followed(record, container, Resource::cpu)) {
    record.followed.push_back(container);
  }
  record.last_aims[container] = resting;
}

void record_following(PodRecord& record, const std::string& container, Bytes resting) {
  record.followed_memory[container] = resting;
}

void forget_following(PodRecord& record, const std::string& container, Resource resource) {
  if (resource == Resource::cpu) {
    std::erase(record.followed, container);
    record.last_aims.erase(container);
  } else {
    record.followed_memory.erase(container);
  }
}

}  // namespace snug
