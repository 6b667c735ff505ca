#include <fmt/format.h>

#include <algorithm>

#include "model/quantity.h"
#include "model/sizes.h"
#include "updater/rules/rules.h"

namespace snug::planning {
namespace {

template <Unit U>
std::optional<U> within_policy(std::optional<U> request, const ContainerPolicy& policy) {
  if (!request) {
    return request;
  }
  return std::min(*std::max(request, policy.min_allowed.of<U>()), policy.max_allowed.of<U>().value_or(U::max()));
}

/// Whether the limit is still where its original ratio to `request`, or a floor, puts it.
template <Unit U>
bool limit_keeps_ratio(const Pod& pod, const Container& container, U request, Time now) {
  const Resources* recorded = find_in(pod.record.original, container.name);
  const Resources& original = recorded != nullptr ? *recorded : container.resources;
  const U original_request = original.requests.of<U>().value_or(U{});
  const U original_limit = original.limits.of<U>().value_or(U{});
  if (!container.resources.limits.of<U>() || original_limit <= U{}) {
    return true;
  }
  const std::optional<U> limit =
      original_request > U{} ? scale_down(request, original_limit.count(), original_request.count()) : request;
  return !noticeable(container.resources.limits.of<U>(),
                     std::max(limit, floor_of(pod.record.floors, container.name, now).limits.template of<U>()));
}

bool is_on_target(const Vpa& vpa, const Pod& pod, const Container& container, Time now) {
  const ContainerPolicy& policy = policy_for(vpa, container.name);
  const Amounts held = held_aim(vpa, pod, container, now);
  Amounts requests = held;
  if (const auto followed = followed_cpu(vpa, pod, container, now)) {
    requests.cpu = within_policy(followed, policy);
  }
  // fit lifts a request that equals its limit along with the limit's floor.
  const Resources& size = container.resources;
  if (requests.memory && size.requests.memory == size.limits.memory) {
    requests.memory = std::max(requests.memory, floor_of(pod.record.floors, container.name, now).limits.memory);
  }
  bool near =
      !noticeable(size, {.requests = requests}) && (held == Amounts{} || !outside_policy(size.requests, policy));
  for_each_resource([&]<Unit U>(U) {
    near = near && (!held.of<U>() || policy.requests_only || limit_keeps_ratio(pod, container, *held.of<U>(), now));
  });
  return near;
}

}  // namespace

Amounts held_aim(const Vpa& vpa, const Pod& pod, const Container& container, Time now) {
  const ContainerRecommendation* advice = find_in(vpa.recommendation, container.name);
  const ContainerPolicy& policy = policy_for(vpa, container.name);
  Amounts aim;
  for_each_resource([&]<Unit U>(U) {
    if (advice != nullptr && advice->target.of<U>() && policy.controlled.of<U>()) {
      aim.of<U>() = within_policy(
          std::max({advice->target.of<U>(), floor_of(vpa.record.floors, container.name, now).requests.of<U>(),
                    floor_of(pod.record.floors, container.name, now).requests.of<U>()}),
          policy);
    }
  });
  return aim;
}

bool is_on_target(const Workload& workload, const Member& member, Time now) {
  return std::ranges::all_of(member.pod->containers, [&](const Container& container) {
    return is_on_target(*workload.vpa, *member.pod, container, now) ||
           !is_sized(container, *workload.vpa, template_of(member));
  });
}

Aims held_targets(const Pass& pass, const Candidate& candidate) {
  return with_floors(with_floors(targets_of(pass.vpa), pass.record.floors, pass.now), candidate.record.floors,
                     pass.now);
}

Fit fit_in_place(const Pass& pass, Candidate& candidate, const Aims& targets, const PodMemory& memory) {
  LimitFloors limits;
  for (const auto& [container, floor] : candidate.record.floors) {
    if (floor.size.limits.memory) {
      limits.emplace(container, *floor.size.limits.memory);
    }
  }
  return fit_running(*candidate.pod, targets, pass.vpa, surroundings_of(pass, candidate), memory, pass.now, limits);
}

std::string evidence_for(const Pass& pass, const Candidate& candidate, std::span<const Change> changes) {
  const auto text = [](const auto& amount) { return amount ? to_string(*amount) : "-"; };
  std::string evidence;
  for (const Change& change : changes) {
    const std::string& name = change.container->name;
    const ContainerRecommendation* advice = find_in(pass.vpa.recommendation, name);
    for_each_resource([&]<Unit U>(U) {
      if (U::resource == change.resource && advice != nullptr) {
        evidence += fmt::format("{}{} {}: target {} ({} to {})", evidence.empty() ? "" : "; ", name,
                                name_of(U::resource), text(advice->target.of<U>()), text(advice->lower_bound.of<U>()),
                                text(advice->upper_bound.of<U>()));
      }
    });
    const RecentMemory* usage = find_in(memory_of(*candidate.member), name);
    if (change.resource == Resource::memory && advice != nullptr && usage != nullptr) {
      evidence += ", recent peak " + to_string(usage->peak);
    }
  }
  return evidence;
}

}  // namespace snug::planning
