#include "model/template.h"

#include "model/sizes.h"

namespace snug {
namespace {

/// By more than rounding `b`'s limit down explains.
template <Unit U>
bool has_wider_ratio(const Resources& a, const Resources& b) {
  return __int128{or_zero<U>(a.limits).count()} * or_zero<U>(b.requests).count() >
         __int128{(or_zero<U>(b.limits) + U(1)).count()} * or_zero<U>(a.requests).count();
}

/// A limit that the record lacks came after snug's webhook, and nothing tells what it was then.
Template as_recorded(const Resources& recorded, const Resources& owners, const Resources& spec) {
  Template origin{.size = recorded, .ratio = recorded};
  for_each_resource([&]<Unit U>(U) {
    origin.known.of<U>() = recorded.limits.of<U>() || !spec.limits.of<U>();
    if (owners.limits.of<U>() && has_wider_ratio<U>(recorded, owners) && has_wider_ratio<U>(recorded, spec)) {
      origin.ratio = overlaid(origin.ratio, part_of(owners, U::resource));
    }
  });
  return origin;
}

/// A limit that the owner lacks came from some other webhook, and nothing tells whether it was cut since.
Template as_owned(Resources owners, const Resources& first_seen) {
  PerResource<bool> known;
  for_each_resource([&]<Unit U>(U) {
    known.of<U>() = owners.limits.of<U>() || !first_seen.limits.of<U>();
    if (!known.of<U>()) {
      owners = overlaid(owners, part_of(first_seen, U::resource));
    }
  });
  return {.size = owners, .ratio = owners, .known = known};
}

}  // namespace

Template template_of(const Pod& pod, const Container& container, const PodTemplate* pod_template,
                     std::span<const LimitRangeItem> limit_ranges, const Amounts& believed) {
  const Resources* recorded = find_in(pod.record.original, container.name);
  const Resources* owned = pod_template == nullptr ? nullptr : find_in(pod_template->containers, container.name);
  const Resources owners = owned == nullptr ? Resources{} : with_defaults(*owned, limit_ranges);
  const Resources first_seen = recorded != nullptr ? *recorded : container.before_boost.value_or(container.resources);
  Template origin{.size = first_seen, .ratio = first_seen};
  if (recorded != nullptr && pod.record.from_webhook) {
    origin = as_recorded(first_seen, owners, container.resources);
  } else if (owned != nullptr) {
    origin = as_owned(owners, first_seen);
  }
  const Resources vouched_for = overlaid(overlaid(origin.size, {believed, believed}), owners);
  origin.proven = lowest(origin.size, highest(vouched_for, container.resources));
  return origin;
}

Pod pod_from(const PodTemplate& pod_template) {
  Pod pod{.priority_class = pod_template.priority_class, .has_deadline = pod_template.has_deadline};
  for (const auto& [name, size] : pod_template.containers) {
    const bool init = std::ranges::count(pod_template.init_containers, name) > 0;
    pod.containers.insert(
        init ? pod.containers.begin() : pod.containers.end(),
        {.name = name, .kind = init ? ContainerKind::init : ContainerKind::regular, .resources = size});
  }
  return pod;
}

Resources shortfall_of(const Resources& has, const Template& origin) {
  Resources lacks = above(origin.proven, has);
  for_each_resource([&]<Unit U>(U zero) {
    if (or_zero<U>(lacks.requests) == zero) {
      lacks.requests.of<U>().reset();
    }
    if (or_zero<U>(has.limits) == zero) {
      lacks.limits.of<U>().reset();
    }
  });
  return lacks;
}

Resources with_defaults(Resources size, std::span<const LimitRangeItem> limit_ranges) {
  size = overlaid({.requests = size.limits}, size);
  for (const LimitRangeItem& item : limit_ranges) {
    size = item.whole_pod ? size : overlaid(item.defaults, size);
  }
  return size;
}

Pod with_defaults(Pod pod, std::span<const LimitRangeItem> limit_ranges) {
  for (Container& container : pod.containers) {
    container.resources = with_defaults(container.resources, limit_ranges);
  }
  return pod;
}

}  // namespace snug
