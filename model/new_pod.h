#pragma once

#include <span>

#include "model/fit.h"

/// The size of a new pod, for admission and for all who must foresee what admission will do.
namespace snug {

/// A pod under review, with its defaults, and with a record that names its size as the template.
Pod as_arrived(Pod pod, std::span<const LimitRangeItem> limit_ranges);

/// The size of the pod that has arrived, or of the one that would replace it, before any boost and whatever the mode.
Fit fit_new_pod(const Terms& terms, const Surroundings& surroundings);

/// What admission does to one pod.
struct NewPod {
  Fit fit;        ///< In mode Off, the template.
  Sizes boosted;  ///< The final sizes: those of `fit`, and any start-up boost.
  PodRecord record;
};

/// `terms.pod` is `as_arrived`.
NewPod admit(const Terms& terms, const Surroundings& surroundings);

}  // namespace snug
