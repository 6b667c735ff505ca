#include "model/pod.h"

#include <algorithm>
#include <array>

namespace snug {
namespace {

/// Init containers run one at a time, each beside the sidecars declared before it.
template <Unit U>
U sum_over_containers(const Pod& pod, const auto& amount_of) {
  U running;
  U starting;
  for (const Container& container : pod.containers) {
    const U amount = amount_of(container);
    if (container.kind == ContainerKind::init) {
      starting = std::max(starting, running + amount);
    } else {
      running += amount;
    }
  }
  return std::max(running, starting);
}

template <Unit U>
U scheduled_request(const Pod& pod, const Container& container) {
  const U wanted = or_zero<U>(container.resources.requests);
  if (!container.status.in_force) {
    return wanted;
  }
  const U held = std::max(or_zero<U>(container.status.in_force->requests), or_zero<U>(container.status.allocated));
  const bool infeasible = pod.resize_pending && pod.resize_pending->reason == ResizeCondition::Reason::infeasible;
  return infeasible ? held : std::max(wanted, held);
}

Qos qos_of(const Resources& resources) {
  bool any = false;
  bool equal = true;
  for_each_resource([&]<Unit U>(U zero) {
    const U request = or_zero<U>(resources.requests);
    const U limit = or_zero<U>(resources.limits);
    any = any || request > zero || limit > zero;
    equal = equal && limit > zero && request == limit;
  });
  if (!any) {
    return Qos::best_effort;
  }
  return equal ? Qos::guaranteed : Qos::burstable;
}

}  // namespace

PodId id_of(const Pod& pod) { return std::hash<std::string>{}(pod.uid); }

const Container* find_container(const Pod& pod, std::string_view name) {
  const auto found = std::ranges::find(pod.containers, name, &Container::name);
  return found == pod.containers.end() ? nullptr : &*found;
}

bool is_live(const Pod& pod) { return !pod.deleting && pod.phase != Phase::succeeded && pod.phase != Phase::failed; }

bool is_owned_by(const Pod& pod, std::string_view group, std::string_view kind) {
  return pod.owner && pod.owner->group == group && pod.owner->kind == kind;
}

bool is_of_daemon_set(const Pod& pod) { return pod.owner && pod.owner->kind == "DaemonSet"; }

bool is_restarted(const Pod& pod, const Container& container) {
  return container.kind == ContainerKind::native_sidecar ||
         container.restarts_after_kill.value_or(pod.restarts_containers);
}

bool is_starting(const Pod& pod, const Container& container, Time at) {
  constexpr Duration longest_start_up = std::chrono::minutes(15);
  const std::optional<Time>& since = container.status.running_since;
  if (!since || at < *since || at - *since > longest_start_up) {
    return false;
  }
  return !container.status.ready || at <= std::max(*since, pod.ready_changed) + warm_up_time;
}

const Resources& resources_in_force(const Container& container) {
  return container.status.in_force ? *container.status.in_force : container.resources;
}

Sizes sizes_of(const Pod& pod) {
  Sizes sizes;
  for (const Container& container : pod.containers) {
    sizes.emplace(container.name, container.resources);
  }
  return sizes;
}

Pod with_sizes(Pod pod, const Sizes& sizes) {
  for (Container& container : pod.containers) {
    if (const auto size = sizes.find(container.name); size != sizes.end()) {
      container.resources = size->second;
    }
  }
  return pod;
}

std::string_view revision_of(const Pod& pod) {
  constexpr std::array<std::string_view, 3> keys{"pod-template-hash", "controller-revision-hash",
                                                 "rollouts-pod-template-hash"};
  for (const std::string_view key : keys) {
    if (const auto revision = label(pod.labels, key)) {
      return *revision;
    }
  }
  return {};
}

Qos qos_of(const Pod& pod) {
  if (pod.pod_resources != Resources{}) {
    return qos_of(pod.pod_resources);
  }
  for (const Qos qos : {Qos::best_effort, Qos::guaranteed}) {
    if (std::ranges::all_of(pod.containers, [&](const Container& each) { return qos_of(each.resources) == qos; })) {
      return qos;
    }
  }
  return Qos::burstable;
}

Totals total_requests(const Pod& pod) {
  Totals totals;
  for_each_resource([&]<Unit U>(U) {
    const U sum =
        sum_over_containers<U>(pod, [](const Container& each) { return or_zero<U>(each.resources.requests); });
    totals.of<U>() = pod.pod_resources.requests.of<U>().value_or(sum) + or_zero<U>(pod.overhead);
  });
  return totals;
}

Totals total_limits(const Pod& pod) {
  Totals totals;
  for_each_resource([&]<Unit U>(U zero) {
    const U sum = sum_over_containers<U>(pod, [](const Container& each) { return or_zero<U>(each.resources.limits); });
    const U limit = pod.pod_resources.limits.of<U>().value_or(sum);
    totals.of<U>() = limit == zero ? zero : limit + or_zero<U>(pod.overhead);
  });
  return totals;
}

Totals scheduled_requests(const Pod& pod) {
  Totals totals;
  for_each_resource([&]<Unit U>(U) {
    const U sum = sum_over_containers<U>(pod, [&](const Container& each) { return scheduled_request<U>(pod, each); });
    totals.of<U>() = pod.pod_resources.requests.of<U>().value_or(sum) + or_zero<U>(pod.overhead);
  });
  return totals;
}

}  // namespace snug
