#include "updater/change.h"

#include "model/sizes.h"

namespace snug {

bool Change::is_decrease() const {
  const Resources had{.requests = from.requests};
  const Resources gets{.requests = to.requests};
  return noticeable(had, gets) ? exceeds(had, gets) : exceeds(from, to);
}

bool Change::lowers_memory_limit() const {
  return from.limits.memory && to.limits.memory && *to.limits.memory < *from.limits.memory;
}

std::optional<Change> Change::growth() const {
  const Change rising{container, resource, from, highest(to, from)};
  return rising.to == to || noticeable(from, rising.to) ? std::optional(rising) : std::nullopt;
}

Changes changes_between(const Pod& pod, const Sizes& from, const Sizes& to) {
  Changes changes;
  for (const Container& container : pod.containers) {
    for (const Resource resource : {Resource::cpu, Resource::memory}) {
      const Resources had = part_of(size_of(from, container.name), resource);
      const Resources gets = overlaid(had, part_of(size_of(to, container.name), resource));
      if (gets != had) {
        changes.push_back({&container, resource, had, gets});
      }
    }
  }
  return changes;
}

Changes worth_making(Changes changes, const Vpa& vpa) {
  std::erase_if(changes, [&](const Change& change) {
    const ContainerPolicy& policy = policy_for(vpa, change.container->name);
    const bool enters_bounds =
        outside_policy(change.from.requests, policy) && !outside_policy(change.to.requests, policy);
    return !noticeable(change.from, change.to) && !enters_bounds;
  });
  return changes;
}

Sizes with_changes(Sizes sizes, std::span<const Change> changes) {
  for (const Change& change : changes) {
    Resources& size = sizes[change.container->name];
    size = overlaid(size, change.to);
  }
  return sizes;
}

bool outside_policy(const Amounts& requests, const ContainerPolicy& policy) {
  const Resources size{.requests = requests};
  return exceeds(size, {.requests = policy.max_allowed}) || exceeds({.requests = policy.min_allowed}, size);
}

}  // namespace snug
