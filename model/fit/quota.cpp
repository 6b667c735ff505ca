#include "model/fit/quota.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/fit/rules.h"
#include "model/quantity.h"
#include "model/sizes.h"

namespace snug {

bool in_scope(const Pod& pod, const Quota& quota) {
  Labels scopes{{pod.has_deadline ? "Terminating" : "NotTerminating", ""},
                {"NotBestEffort", ""},
                {"CrossNamespacePodAffinity", ""}};
  if (!pod.priority_class.empty()) {
    scopes.emplace_back("PriorityClass", pod.priority_class);
  }
  return matches(quota.scopes, scopes);
}

Resources charge_of(const Pod& pod) {
  const Totals requests = scheduled_requests(pod);
  const Totals limits = total_limits(fitting::with_allocated(pod));
  return {{requests.cpu, requests.memory}, {limits.cpu, limits.memory}};
}

namespace fitting {
namespace {

/// One request or limit that one quota counts.
template <Unit U>
struct Counted {
  const Quota& quota;
  Side side;

  U in(const Resources& values) const { return or_zero<U>(values.*side); }
  U total_of(const Pod& pod) const {
    return (side == &Resources::requests ? total_requests(pod) : total_limits(pod)).template of<U>();
  }
  U room() const { return in(quota.hard) - in(quota.used); }
};

void for_each_counted(const Pod& pod, const Surroundings& surroundings, const auto& rule) {
  for (const Quota& quota : surroundings.quotas) {
    if (!in_scope(pod, quota)) {
      continue;
    }
    for (const Side side : {&Resources::requests, &Resources::limits}) {
      for_each_resource([&]<Unit U>(U) {
        if ((quota.hard.*side).of<U>()) {
          rule(Counted<U>{quota, side});
        }
      });
    }
  }
}

/// The most that the API server would let this pod have right now. A pod that exists has its own charge to spend.
template <Unit U>
U room_now(const Pod& pod, const Counted<U>& counted, const Surroundings& surroundings) {
  const Pod* stored = surroundings.peers->find(pod.uid);
  stored = stored == nullptr && pod.phase == Phase::running ? &pod : stored;
  return counted.room() + (stored == nullptr ? U{} : counted.in(charge_of(*stored)));
}

/// What the workload's pods can have together. A quota's `used` can lag behind the pods.
template <Unit U>
U room_for_all(const Pod& pod, const Counted<U>& counted, const Surroundings& surroundings) {
  const U room = surroundings.peers->find(pod.uid) == nullptr ? room_now(pod, counted, surroundings) : counted.room();
  return std::min(room + counted.in(surroundings.peers->charged_to(counted.quota)), counted.in(counted.quota.hard));
}

/// The template, but no larger anywhere than the pods that run.
Pod as_small_as_peers(const Inputs& in) {
  Pod small{.containers = in.terms.pod.containers, .overhead = in.terms.pod.overhead};
  for (Container& container : small.containers) {
    const Resources size = template_of(container, in.terms).size;
    const Peers::Cohort* cohort = in.surroundings.peers->cohort(container.name, size);
    container.resources = cohort == nullptr ? size : overlaid(size, lowest(size, cohort->median));
  }
  return small;
}

template <Unit U>
U share(U room, std::int64_t pods) {
  return scale_down(std::max(room, U{}), 1, pods);
}

/// The pods that the workload has at once when it rolls out at its HPA's `maxReplicas`.
std::int64_t most_pods(const Inputs& in) {
  const std::int64_t replicas = std::max(in.surroundings.replicas, 1);
  std::int64_t most = replicas;
  for (const Hpa& hpa : in.terms.hpas) {
    most = std::max<std::int64_t>(most, hpa.max_replicas);
  }
  return most + std::max(in.surroundings.surge, 0) * most / replicas;
}

/// A pod gets only what all of its like can have. The more it is owed, the fewer others it leaves room for.
template <Unit U>
void add_shares(const Counted<U>& counted, const Inputs& in, std::vector<Ceiling>& ceilings) {
  const Pod& pod = in.terms.pod;
  const Surroundings& surroundings = in.surroundings;
  const auto add = [&](U most, Keeps keeps) {
    Ceiling ceiling{.reason = Reason::quota,
                    .source = "quota " + counted.quota.name,
                    .keeps = keeps,
                    .counts_allocated = in.running()};
    (ceiling.most.*counted.side).template of<U>() = most;
    ceilings.push_back(on_containers(std::move(ceiling), pod, beside_containers(in)));
  };
  const U now = room_now(pod, counted, surroundings);
  const U all = room_for_all(pod, counted, surroundings);
  const std::int64_t replicas = std::max(surroundings.replicas, 1);
  const std::int64_t surge = std::max(surroundings.surge, 0);
  const U reserved = counted.in(size_of(surroundings.neighbours_need, counted.quota.name));

  const U headroom = std::min(share(all - reserved, most_pods(in)), now - reserved);
  add(surroundings.replicas_outdated ? U{} : headroom, Keeps::what_kills_called_for);
  add(share(all, replicas + surge), Keeps::the_template);
  const U own = std::min(now, share(all, replicas));
  const bool peers_fit = !in.running() && counted.total_of(as_small_as_peers(in)) <= own;
  add(own, peers_fit ? Keeps::what_peers_have : Keeps::what_it_has);
}

std::string_view name_of(Side side) { return side == &Resources::requests ? "request" : "limit"; }

}  // namespace

void add_quota_ceilings(const Inputs& in, std::vector<Ceiling>& ceilings) {
  for_each_counted(in.terms.pod, in.surroundings, [&](const auto& counted) { add_shares(counted, in, ceilings); });
}

std::optional<Cut> missing_for_quota(const Pod& pod, const Surroundings& surroundings) {
  std::optional<Cut> refusal;
  if (pod.pod_resources != Resources{}) {
    return refusal;
  }
  for_each_counted(pod, surroundings, [&]<Unit U>(const Counted<U>& counted) {
    for (const Container& container : pod.containers) {
      if (!(container.resources.*counted.side).template of<U>()) {
        refusal =
            Cut{container.name, U::resource, Reason::quota,
                fmt::format("quota {} demands a {} of every container", counted.quota.name, name_of(counted.side))};
      }
    }
  });
  return refusal;
}

std::optional<Cut> over_quota(const Pod& pod, const Pod& replaced, const Surroundings& surroundings) {
  std::optional<Cut> refusal;
  for_each_counted(pod, surroundings, [&]<Unit U>(const Counted<U>& counted) {
    const U needed = counted.total_of(pod);
    const U room = std::max(room_now(replaced, counted, surroundings), U{});
    if (needed > room) {
      refusal = Cut{"", U::resource, Reason::quota,
                    fmt::format("a {} of {} needed, but quota {} has room for {}", name_of(counted.side),
                                to_text(needed), counted.quota.name, to_text(room))};
    }
  });
  return refusal;
}

}  // namespace fitting
}  // namespace snug
