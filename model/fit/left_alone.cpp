#include <algorithm>

#include "model/fit/rules.h"

namespace snug {
namespace {

template <class T>
bool any_entry(const ByName<PerResource<T>>& entries, std::string_view container, Resource resource,
               const auto& counts) {
  return std::ranges::any_of(entries, [&](const auto& entry) {
    return (entry.first.empty() || entry.first == container) &&
           counts(resource == Resource::cpu ? entry.second.cpu : entry.second.memory);
  });
}

}  // namespace

bool is_sidecar(const Container& container, const PodTemplate* pod_template) {
  return container.kind == ContainerKind::native_sidecar || container.unobserved ||
         (pod_template != nullptr && !pod_template->containers.contains(container.name));
}

bool is_sized(const Container& container, const Vpa& vpa, const PodTemplate* pod_template) {
  return container.kind != ContainerKind::init && !container.skipped && !policy_for(vpa, container.name).off &&
         (!is_sidecar(container, pod_template) || names_container(vpa, container.name));
}

bool admission_sees(const Container& container, const PodTemplate* pod_template) {
  return !container.unobserved || (pod_template != nullptr && pod_template->containers.contains(container.name));
}

bool scaled_by_hpa(std::string_view container, Resource resource, const Vpa& vpa, const Surroundings& surroundings,
                   Time now) {
  return any_entry(vpa.record.hpa_until, container, resource, [&](Time until) { return now < until; }) ||
         std::ranges::any_of(surroundings.hpas, [&](const Hpa& hpa) {
           return any_entry(hpa.utilisation, container, resource, std::identity{});
         });
}

namespace fitting {
namespace {

const Resources* in_template(const Container& container, const Inputs& in) {
  const PodTemplate* pod_template = in.surroundings.pod_template;
  return pod_template == nullptr ? nullptr : find_in(pod_template->containers, container.name);
}

/// Whether `other` was made from the same template value as the slot's container.
template <Unit U>
bool same_origin(const Pod& other, const Slot<U>& slot, const Inputs& in) {
  if (const Resources* original = find_in(other.record.original, slot.container->name)) {
    return original->requests.of<U>() == slot.original.requests.template of<U>();
  }
  return !revision_of(other).empty() && revision_of(other) == revision_of(in.pod);
}

/// The median, so that one odd pod does not set the size of the others.
template <Unit U>
std::optional<U> request_of_running_pods(const Slot<U>& slot, const Inputs& in) {
  std::vector<U> requests;
  for (const Pod* other : in.surroundings.pods) {
    const Container* twin = find_container(*other, slot.container->name);
    if (twin != nullptr && twin->resources.requests.of<U>() && !twin->before_boost && same_origin(*other, slot, in)) {
      requests.push_back(*twin->resources.requests.of<U>());
    }
  }
  std::ranges::sort(requests);
  return requests.empty() ? std::nullopt : std::optional(requests[requests.size() / 2]);
}

/// A new pod joins the others, as the HPA's average would jump if it came with the template's request.
template <Unit U>
std::optional<U> held_for_hpa(const Slot<U>& slot, const Inputs& in) {
  const std::optional<U> shared = in.running() ? std::nullopt : request_of_running_pods(slot, in);
  return shared == slot.original.requests.template of<U>() ? std::nullopt : shared;
}

/// A pod's author can write its record, so the ratio in it counts only as far as the template or the spec bears it out.
template <Unit U>
void distrust_ratio(Slot<U>& slot, const Resources& spec, const Inputs& in) {
  const Resources* from_template = in_template(*slot.container, in);
  const auto exceeds = [&](const Resources& other) {
    return __int128{or_zero<U>(slot.original.limits).count()} * or_zero<U>(other.requests).count() >
           __int128{or_zero<U>(other.limits).count()} * or_zero<U>(slot.original.requests).count();
  };
  if (from_template != nullptr && from_template->limits.of<U>() && exceeds(*from_template) && exceeds(spec)) {
    slot.original = *from_template;
  }
}

template <Unit U>
std::optional<U> target_of(const Container& container, const Inputs& in) {
  const Amounts* target = find_in(in.targets, container.name);
  return target != nullptr && or_zero<U>(*target) > U{} ? target->of<U>() : std::nullopt;
}

template <Unit U>
void open_slot(Draft& draft, Container& container, const Container& given) {
  const Inputs& in = draft.in;
  const ContainerPolicy& policy = policy_for(in.vpa, container.name);
  std::optional<U> target = target_of<U>(container, in);
  if (!policy.controlled.of<U>() || !target) {
    return;
  }

  Slot<U> slot{
      .container = &container, .policy = &policy, .had = container.resources, .original = original_of(given, in)};
  // A limit that is only a LimitRange's default is not in a running pod's spec yet, and is not snug's to add.
  slot.writes_limit = !policy.requests_only && or_zero<U>((in.running() ? given : container).resources.limits) > U{};
  if (in.running()) {
    distrust_ratio(slot, given.resources, in);
  } else {
    slot.original = with_defaults({.containers = {{.resources = slot.original}}}, in.surroundings.limit_rules)
                        .containers.front()
                        .resources;
  }
  if (scaled_by_hpa(container.name, U::resource, in.vpa, in.surroundings, in.now)) {
    draft.cut(slot, Reason::hpa_conflict, "an HPA scales on its utilisation");
    target = held_for_hpa(slot, in);
  }
  if (target) {
    container.resources.requests.of<U>() = target;
    draft.slots.of<U>().push_back(slot);
  }
}

}  // namespace

const Resources& original_of(const Container& container, const Inputs& in) {
  if (const Resources* recorded = find_in(in.pod.record.original, container.name)) {
    return *recorded;
  }
  if (container.before_boost) {
    return *container.before_boost;
  }
  // A pod that another autoscaler sized has no record, but its replacement starts from the template all the same.
  const Resources* from_template = in.running() || !in.pod.admitted ? nullptr : in_template(container, in);
  return from_template != nullptr && *from_template != Resources{} ? *from_template : container.resources;
}

void open_slots(Draft& draft, PerResource<bool> resources) {
  const Inputs& in = draft.in;
  const PodTemplate* pod_template = in.surroundings.pod_template;
  for (std::size_t i = 0; i < draft.pod.containers.size(); ++i) {
    Container& container = draft.pod.containers[i];
    if (!is_sized(container, in.vpa, pod_template) || !(in.running() || admission_sees(container, pod_template))) {
      continue;
    }
    for_each_resource([&]<Unit U>(U) {
      if (resources.of<U>()) {
        open_slot<U>(draft, container, in.pod.containers[i]);
      }
    });
  }
}

}  // namespace fitting
}  // namespace snug
