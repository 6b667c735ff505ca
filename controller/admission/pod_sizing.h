#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cluster/cache/cache.h"
#include "model/fit.h"

namespace snug {

/// What admission does to one pod.
struct PodSizing {
  const Vpa* vpa = nullptr;
  Sizes original;  ///< With the defaults that the API server fills in.
  Aims targets;
  Fit fit;
  Sizes boosted;  ///< The final sizes: those of `fit`, and any start-up boost.
};

/// Nothing if no VPA sizes this pod.
std::optional<PodSizing> size_new_pod(Pod pod, const Cache& cache, Millicores most_boost, Time now);

}  // namespace snug
