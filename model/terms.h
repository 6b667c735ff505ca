#pragma once

#include <span>

#include "model/constraints.h"
#include "model/settings.h"
#include "model/template.h"

namespace snug {

/// A pod, with all that says what size it should have. It owns nothing, and costs nothing to make.
struct Terms {
  const Pod& pod;
  const Vpa& vpa;
  const VpaSettings& settings;
  Time now;
  const PodTemplate* pod_template = nullptr;  ///< Of the pod's nearest owner that has one.
  std::span<const LimitRangeItem> limit_ranges{};
  std::span<const Hpa> hpas{};  ///< Those that scale the pod's owners now.
  bool paused = false;
  /// The updater's records are ahead of the stored ones.
  const WorkloadRecord& record = vpa.record;
  const PodRecord& pod_record = pod.record;
  const Node* node = nullptr;  ///< That of a running pod, if it is known.

  /// The same for another version of the pod.
  Terms about(const Pod& other) const {
    return {other, vpa, settings, now, pod_template, limit_ranges, hpas, paused, record, pod_record, node};
  }
};

inline Template template_of(const Container& container, const Terms& terms) {
  return template_of(terms.pod, container, terms.pod_template, terms.limit_ranges,
                     policy_for(terms.vpa, container.name).max_allowed);
}

}  // namespace snug
