#pragma once

#include <span>

#include "model/constraints.h"
#include "model/owner.h"
#include "model/pod.h"

namespace snug {

/// The size that a container would have without any autoscaler.
struct Template {
  Resources size;
  /// A pod's author can write its record. This is as much of `size` as the owner or the pod's spec bears out, and so
  /// all that a running pod is raised to.
  Resources proven;
  Resources ratio;  ///< What `Proportional` scales: `size`, or the owner's if only the record has so wide a ratio.
  PerResource<bool> known;  ///< Otherwise `size` is only what snug first saw.
};

/// The size with which the pod reached snug's webhook, else the owner's, with LimitRange defaults.
/// `pod_template` is that of the pod's nearest owner that has one, or null. A value that the owner lacks is proven
/// as far as `believed`.
Template template_of(const Pod& pod, const Container& container, const PodTemplate* pod_template,
                     std::span<const LimitRangeItem> limit_ranges, const Amounts& believed = {});

/// As much of a new pod as the cache keeps of its owner's template.
Pod pod_from(const PodTemplate& pod_template);

/// The values of the template that `has` is below. A limit that is missing, or zero, is below none.
Resources shortfall_of(const Resources& has, const Template& origin);

/// As the API server stores them on creation and on any resize, with LimitRange defaults filled in.
Resources with_defaults(Resources size, std::span<const LimitRangeItem> limit_ranges);
Pod with_defaults(Pod pod, std::span<const LimitRangeItem> limit_ranges);

}  // namespace snug
