#pragma once

#include <cstdint>
#include <vector>

#include "model/fit.h"

namespace snug::test {

/// A random pod in random surroundings. The pod is as the API server would have stored it, but the LimitRanges and
/// quotas may have come later.
struct FitCase {
  Pod pod;
  Vpa vpa;
  Aims targets;
  PodMemory memory;
  Surroundings surroundings;  ///< Its quotas do not count `pod`.
};

FitCase random_fit_case(std::uint32_t seed);

/// Starts the pod, which `surroundings` then lists and charges to its quotas. `pod` must stay where it is.
void start(Pod& pod, Surroundings& surroundings);

}  // namespace snug::test
