#include <algorithm>
#include <cmath>

#include "model/sizes.h"
#include "updater/rules/rules.h"

/// Upstream's reasons to disrupt a pod.
namespace snug::planning {
namespace {

/// How far a pod's requests are from where they would go.
struct Distance {
  Totals has;
  Totals gets;
  bool moves = false;
  bool grows = false;
  bool outside = false;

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
bool outside_bounds(const Vpa& vpa, const Pod& pod, const Container& container, U has, U gets, Time now) {
  const ContainerRecommendation& advice = *find_in(vpa.recommendation, container.name);
  const ContainerPolicy& policy = policy_for(vpa, container.name);
  if (gets > has) {
    return has < std::max({advice.lower_bound.of<U>(), policy.min_allowed.of<U>(),
                           floor_of(vpa.record.floors, container.name, now).requests.of<U>(),
                           floor_of(pod.record.floors, container.name, now).requests.of<U>()});
  }
  return has > std::min(advice.upper_bound.of<U>().value_or(U::max()), policy.max_allowed.of<U>().value_or(U::max()));
}

/// A request that follows the load counts as if it had the held size.
void measure(Distance& distance, const Vpa& vpa, const Pod& pod, const Container& container, const Amounts& from,
             const Amounts& to, Time now) {
  if (!vpa.recommendation.contains(container.name)) {
    return;
  }
  for_each_resource([&]<Unit U>(U zero) {
    const U gets = to.of<U>().value_or(from.of<U>().value_or(zero));
    const bool followed = U::resource == Resource::cpu && is_followed(pod.record, container);
    const U has = followed ? gets : from.of<U>().value_or(zero);
    distance.has.of<U>() += has;
    distance.gets.of<U>() += gets;
    if (gets != has) {
      distance.moves = true;
      distance.grows = distance.grows || gets > has;
      distance.outside = distance.outside || has == zero || outside_bounds(vpa, pod, container, has, gets, now);
    }
  });
}

Distance distance_to_target(const Vpa& vpa, const Member& member, Time now) {
  Distance distance;
  for (const Container& container : member.pod->containers) {
    if (is_sized(container, vpa, template_of(member))) {
      measure(distance, vpa, *member.pod, container, container.resources.requests,
              held_aim(vpa, *member.pod, container, now), now);
    }
  }
  return distance;
}

/// A kill that a raise in place has answered is no reason any more.
bool killed_quickly(const Vpa& vpa, const Member& member, const PodRecord& record, const UpdaterSettings& settings) {
  return std::ranges::any_of(member.pod->containers, [&](const Container& container) {
    const auto& last = container.status.last_termination;
    const Raises* raises = find_in(record.raises, container.name);
    return last && last->oom_killed &&
           last->finished - last->started < vpa.evict_after_oom.value_or(settings.evict_after_oom) &&
           (raises == nullptr || raises->last_kill < last->finished) && is_sized(container, vpa, template_of(member));
  });
}

std::optional<Reason> reason_for(const Distance& distance, const Vpa& vpa, const Member& member,
                                 const PodRecord& record, const UpdaterSettings& settings, Time now) {
  if (distance.outside) {
    return Reason::outside_bounds;
  }
  if (distance.moves && killed_quickly(vpa, member, record, settings)) {
    return Reason::quick_oom;
  }
  const auto& started = member.pod->started;
  const bool old = started && now >= *started + settings.in_bounds_lifetime;
  return old && distance.moves && distance.share() >= settings.pod_update_threshold ? std::optional(Reason::drifted)
                                                                                    : std::nullopt;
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

std::optional<Reason> reason_to_disrupt(const Pass& pass, const Candidate& candidate, std::span<const Change> changes) {
  const Pod& pod = *candidate.pod;
  Distance distance;
  for (const Container& container : pod.containers) {
    Resources from = container.resources;
    Resources to;
    for (const Change& change : changes) {
      if (change.container == &container) {
        from = overlaid(from, change.from);
        to = overlaid(to, change.to);
        const Resources& floor = floor_of(candidate.record.floors, container.name, pass.now);
        distance.outside = distance.outside || (change.resource == Resource::memory && exceeds(floor, change.from) &&
                                                exceeds(change.to, change.from));
      }
    }
    if (is_sized(container, pass.vpa, template_of(*candidate.member))) {
      measure(distance, pass.vpa, pod, container, from.requests, to.requests, pass.now);
    }
  }
  return reason_for(distance, pass.vpa, *candidate.member, candidate.record, pass.settings, pass.now);
}

bool may_be_worth_disrupting(const Workload& workload, const Member& member, const UpdaterSettings& settings,
                             Time now) {
  const Vpa& vpa = *workload.vpa;
  return reason_for(distance_to_target(vpa, member, now), vpa, member, member.pod->record, settings, now).has_value();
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

/// Pods that must grow first, then those furthest from the target.
void order_by_need(const Pass& pass, std::vector<Candidate*>& candidates) {
  std::vector<std::pair<std::pair<bool, double>, Candidate*>> needs;
  for (Candidate* candidate : candidates) {
    const Distance distance = distance_to_target(pass.vpa, *candidate->member, pass.now);
    needs.push_back({{distance.grows, distance.share()}, candidate});
  }
  std::ranges::stable_sort(needs, std::greater(), [](const auto& need) { return need.first; });
  std::ranges::transform(needs, candidates.begin(), [](const auto& need) { return need.second; });
}

}  // namespace snug::planning
