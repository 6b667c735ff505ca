#include <fmt/format.h>

#include <algorithm>

#include "model/fit/rules.h"
#include "model/quantity.h"

namespace snug::fitting {
namespace {

using Side = Amounts Resources::*;

/// Takes the pod to have requests, as it does once snug has sized it. Affinities are not known, so that scope matches.
bool in_scope(const Pod& pod, const Quota& quota) {
  Labels scopes{{pod.has_deadline ? "Terminating" : "NotTerminating", ""},
                {"NotBestEffort", ""},
                {"CrossNamespacePodAffinity", ""}};
  if (!pod.priority_class.empty()) {
    scopes.emplace_back("PriorityClass", pod.priority_class);
  }
  return matches(quota.scopes, scopes);
}

template <Unit U>
U charge_of(const Pod& pod, Side side) {
  return (side == &Resources::requests ? scheduled_requests(pod) : total_limits(with_held(pod))).of<U>();
}

/// The stored pod that `pod` is a version of, whose charge its own would take the place of.
const Pod* stored_version(const Pod& pod, const Surroundings& surroundings) {
  const auto found = std::ranges::find(surroundings.pods, pod.uid, &Pod::uid);
  if (found != surroundings.pods.end()) {
    return *found;
  }
  return pod.phase == Phase::running ? &pod : nullptr;
}

/// The most that the API server would let this pod have right now.
template <Unit U>
U room_now(const Pod& pod, const Quota& quota, Side side, const Surroundings& surroundings) {
  const Pod* stored = stored_version(pod, surroundings);
  const U free = or_zero<U>(quota.hard.*side) - or_zero<U>(quota.used.*side);
  return free + (stored == nullptr ? U{} : charge_of<U>(*stored, side));
}

/// What each pod can have, if all replicas and a rollout's extra pods are to have the same.
template <Unit U>
U fair_share(const Pod& pod, const Quota& quota, Side side, const Surroundings& surroundings) {
  U room = room_now<U>(pod, quota, side, surroundings);
  for (const auto* pods : {&surroundings.pods, &surroundings.leaving}) {
    for (const Pod* other : *pods) {
      room += other->uid != pod.uid && in_scope(*other, quota) ? charge_of<U>(*other, side) : U{};
    }
  }
  // A quota's `used` can lag behind the pods.
  room = std::min(room, or_zero<U>(quota.hard.*side));
  const std::int64_t pods = std::int64_t{std::max(surroundings.replicas, 1)} + std::max(surroundings.surge, 0);
  return scale_down(std::max(room, U{}), 1, pods);
}

/// Calls `rule(quota, side, unit)` for each request or limit that a quota over this pod counts.
void for_each_counted(const Pod& pod, const Surroundings& surroundings, const auto& rule) {
  for (const Quota& quota : surroundings.quotas) {
    if (!in_scope(pod, quota)) {
      continue;
    }
    for (const Side side : {&Resources::requests, &Resources::limits}) {
      for_each_resource([&]<Unit U>(U unit) {
        if ((quota.hard.*side).of<U>()) {
          rule(quota, side, unit);
        }
      });
    }
  }
}

std::string_view name_of(Side side) { return side == &Resources::requests ? "request" : "limit"; }

}  // namespace

void add_quota_ceilings(const Inputs& in, std::vector<Ceiling>& ceilings) {
  for_each_counted(in.pod, in.surroundings, [&]<Unit U>(const Quota& quota, Side side, U) {
    Ceiling ceiling{.reason = Reason::quota, .source = "quota " + quota.name};
    const U room = room_now<U>(in.pod, quota, side, in.surroundings);
    (ceiling.most.*side).of<U>() = std::min(room, fair_share<U>(in.pod, quota, side, in.surroundings));
    ceilings.push_back(on_containers(ceiling, in.pod, in.pod.overhead));
    if (in.running()) {
      (ceiling.most.*side).of<U>() = room;
      ceiling.counts_held = true;
      ceilings.push_back(on_containers(ceiling, in.pod, in.pod.overhead));
    }
  });
}

std::optional<Cut> missing_for_quota(const Pod& pod, const Surroundings& surroundings) {
  std::optional<Cut> refusal;
  if (pod.pod_resources != Resources{}) {
    return refusal;
  }
  for_each_counted(pod, surroundings, [&]<Unit U>(const Quota& quota, Side side, U) {
    for (const Container& container : pod.containers) {
      if (!(container.resources.*side).of<U>()) {
        refusal = Cut{container.name, U::resource, Reason::quota,
                      fmt::format("quota {} demands a {} of every container", quota.name, name_of(side))};
      }
    }
  });
  return refusal;
}

std::optional<Cut> over_quota(const Pod& pod, const Surroundings& surroundings) {
  std::optional<Cut> refusal;
  for_each_counted(pod, surroundings, [&]<Unit U>(const Quota& quota, Side side, U zero) {
    const U needed = (side == &Resources::requests ? total_requests(pod) : total_limits(pod)).of<U>();
    const U room = std::max(room_now<U>(pod, quota, side, surroundings), zero);
    if (needed > room) {
      refusal = Cut{"", U::resource, Reason::quota,
                    fmt::format("a {} of {} needed, but quota {} has room for {}", name_of(side), to_string(needed),
                                quota.name, to_string(room))};
    }
  });
  return refusal;
}

}  // namespace snug::fitting
