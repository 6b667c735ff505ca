#include "model/template.h"

#include "model/sizes.h"

namespace snug {
namespace {

template <Unit U>
bool has_wider_ratio(const Resources& a, const Resources& b) {
  return __int128{or_zero<U>(a.limits).count()} * or_zero<U>(b.requests).count() >
         __int128{or_zero<U>(b.limits).count()} * or_zero<U>(a.requests).count();
}

Template as_recorded(Resources recorded, const Resources& owners, const Resources& spec) {
  for_each_resource([&]<Unit U>(U) {
    if (owners.limits.of<U>() && has_wider_ratio<U>(recorded, owners) && has_wider_ratio<U>(recorded, spec)) {
      recorded = overlaid(recorded, part_of(owners, U::resource));
    }
  });
  const Resources borne_out = highest(overlaid(recorded, owners), spec);
  return {.size = recorded, .proven = lowest(recorded, borne_out), .known = {true, true}};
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
  return {.size = owners, .proven = owners, .known = known};
}

}  // namespace

Template template_of(const Pod& pod, const Container& container, const PodTemplate* pod_template,
                     std::span<const LimitRangeItem> limit_ranges) {
  const Resources* recorded = find_in(pod.record.original, container.name);
  const Resources* owned = pod_template == nullptr ? nullptr : find_in(pod_template->containers, container.name);
  const Resources owners = owned == nullptr ? Resources{} : with_defaults(*owned, limit_ranges);
  if (recorded != nullptr && pod.record.from_webhook) {
    return as_recorded(*recorded, owners, container.resources);
  }
  const Resources first_seen = recorded != nullptr ? *recorded : container.before_boost.value_or(container.resources);
  return owned != nullptr ? as_owned(owners, first_seen) : Template{.size = first_seen, .proven = first_seen};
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
