#include "updater/view/worth.h"

#include <algorithm>
#include <cmath>

#include "model/following.h"
#include "model/left_alone.h"
#include "model/own_size.h"
#include "model/sizes.h"

namespace snug::planning {
namespace {

/// How far a pod's requests are from where they would go.
struct Distance {
  Totals has;
  Totals gets;
  bool moves = false;
  bool grows = false;
  bool outside = false;
  bool raises_memory_limit = false;

  double share() const {
    double sum = 0;
    for_each_resource([&]<Unit U>(U) {
      sum += std::abs(static_cast<double>((gets.of<U>() - has.of<U>()).count())) /
             static_cast<double>(std::max(has.of<U>(), U(1)).count());
    });
    return sum;
  }
};

template <Unit U>
bool outside_bounds(const Vpa& vpa, const Pod& pod, const Container& container, const Aimed& aimed, U has, U gets) {
  const ContainerRecommendation& advice = *find_in(vpa.recommendation, container.name);
  const ContainerPolicy& policy = policy_for(vpa, container.name);
  if (gets > has) {
    return has < std::max({advice.lower_bound.of<U>(), policy.min_allowed.of<U>(), aimed.least.requests.of<U>()});
  }
  const U own_bound = scale_up(or_zero<U>(own_size_of(vpa, pod, container.name).target), 3, 2);
  return has > std::min(std::max(advice.upper_bound.of<U>().value_or(U::max()), own_bound),
                        policy.max_allowed.of<U>().value_or(U::max()));
}

/// The bounds describe the target, so they say nothing of a request that follows use.
bool follows_well(const View& /*view*/, const PodView& pod, const Container& container, Millicores /*has*/) {
  return is_followed(pod.record, container.name, Resource::cpu);
}

/// Memory that cannot grow in place is worth a disruption only once it is a tenth short of what it should cover.
bool follows_well(const View& view, const PodView& pod, const Container& container, Bytes has) {
  const Aimed& aimed = aimed_of(pod, container);
  const bool follows =
      aimed.aim.memory < aimed.resting.memory || is_followed(pod.record, container.name, Resource::memory);
  if (!follows || has >= aimed.aim.memory || has < aimed.least.requests.memory) {
    return false;
  }
  const Bytes* published = view.vpa.following ? find_in(view.vpa.following->memory, container.name) : nullptr;
  const std::optional<Bytes> peak = observed_of(view.vpa, container.name).peak.memory;
  return scale_up(has, 11, 10) >= (published != nullptr ? *published : peak.value_or(Bytes::max()));
}

/// Only the way towards the aim counts, so a limit that returns and takes its request along is no reason to disrupt.
/// A request that follows use counts as if it had its aim.
void measure(Distance& distance, const View& view, const PodView& pod, const Container& container,
             const Resources& from, const Resources& to) {
  const Aimed& aimed = aimed_of(pod, container);
  const Resources raised_limits = above({.limits = to.limits}, from);
  distance.outside = distance.outside || exceeds(lowest(raised_limits, aimed.least), from);
  distance.raises_memory_limit =
      distance.raises_memory_limit || noticeable(from.limits.memory, raised_limits.limits.memory);
  if (!view.vpa.recommendation.contains(container.name) || !is_sized(container, view.vpa, pod.pod_template)) {
    return;
  }
  for_each_resource([&]<Unit U>(U zero) {
    const U spec = or_zero<U>(from.requests);
    const U aim = aimed.aim.of<U>().value_or(spec);
    const U gets = std::clamp(to.requests.of<U>().value_or(spec), std::min(spec, aim), std::max(spec, aim));
    const U has = follows_well(view, pod, container, spec) ? gets : spec;
    distance.has.of<U>() += has;
    distance.gets.of<U>() += gets;
    if (gets != has) {
      distance.moves = true;
      distance.grows = distance.grows || gets > has;
      distance.outside =
          distance.outside || has == zero || outside_bounds(view.vpa, pod.pod, container, aimed, has, gets);
    }
  });
}

Distance distance_to_aim(const View& view, const PodView& pod) {
  Distance distance;
  for (const Container& container : pod.pod.containers) {
    const Aimed& aimed = aimed_of(pod, container);
    measure(distance, view, pod, container, container.resources, {aimed.aim, aimed.limits});
  }
  return distance;
}

/// A kill that a raise in place has answered is no reason any more.
bool killed_quickly(const View& view, const PodView& pod) {
  return std::ranges::any_of(pod.pod.containers, [&](const Container& container) {
    const auto& last = container.status.last_termination;
    const Raises* raises = find_in(pod.record.raises, container.name);
    return last && last->oom_killed &&
           last->finished - last->started < view.vpa.evict_after_oom.value_or(view.settings.evict_after_oom) &&
           (raises == nullptr || raises->last_kill < last->finished) && is_sized(container, view.vpa, pod.pod_template);
  });
}

std::optional<Reason> reason_for(const Distance& distance, const View& view, const PodView& pod) {
  if (distance.outside) {
    return Reason::outside_bounds;
  }
  if ((distance.moves || distance.raises_memory_limit) && killed_quickly(view, pod)) {
    return Reason::quick_oom;
  }
  const auto& started = pod.pod.started;
  const bool old = started && view.now >= *started + view.settings.in_bounds_lifetime;
  const bool drifted = old && distance.moves && distance.share() >= view.settings.pod_update_threshold;
  return drifted ? std::optional(Reason::drifted) : std::nullopt;
}

bool meets(const EvictionRequirement& requirement, const Amounts& has, const Amounts& gets) {
  bool met = false;
  for_each_resource([&]<Unit U>(U) {
    met = met || (requirement.resources.of<U>() &&
                  (requirement.target_higher ? gets.of<U>() > has.of<U>() : gets.of<U>() < has.of<U>()));
  });
  return met;
}

}  // namespace

bool is_near_aim(const View& view, const PodView& pod) {
  return std::ranges::all_of(pod.pod.containers, [&](const Container& container) {
    const Aimed& aimed = aimed_of(pod, container);
    const Amounts requests{aimed.following ? aimed.following : aimed.aim.cpu, aimed.aim.memory};
    return !noticeable(container.resources, {requests, aimed.limits}) &&
           (requests == Amounts{} ||
            !outside_policy(container.resources.requests, policy_for(view.vpa, container.name)));
  });
}

std::optional<Reason> reason_to_disrupt(const View& view, const PodView& pod) {
  return reason_for(distance_to_aim(view, pod), view, pod);
}

std::optional<Reason> reason_to_disrupt(const View& view, const PodView& pod, std::span<const Change> changes) {
  Distance distance;
  for (const Container& container : pod.pod.containers) {
    Resources from = container.resources;
    Resources to;
    for (const Change& change : changes) {
      if (change.container == &container) {
        from = overlaid(from, change.from);
        to = overlaid(to, change.to);
      }
    }
    measure(distance, view, pod, container, from, to);
  }
  return reason_for(distance, view, pod);
}

/// As upstream, a container that lacks a request meets them all.
bool meets_eviction_requirements(const Vpa& vpa, const Pod& pod, const Sizes& to) {
  return vpa.eviction_requirements.empty() || std::ranges::any_of(pod.containers, [&](const Container& container) {
           const Amounts& has = container.resources.requests;
           const auto is_met = [&](const EvictionRequirement& each) {
             return meets(each, has, size_of(to, container.name).requests);
           };
           return vpa.recommendation.contains(container.name) &&
                  (!has.cpu || !has.memory || std::ranges::all_of(vpa.eviction_requirements, is_met));
         });
}

std::pair<bool, double> need_of(const View& view, const PodView& pod) {
  const Distance distance = distance_to_aim(view, pod);
  return {distance.grows, distance.share()};
}

}  // namespace snug::planning
