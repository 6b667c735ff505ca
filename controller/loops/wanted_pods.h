#pragma once

#include "cluster/cache/cache.h"
#include "cluster/usage/source.h"

namespace snug {

/// The pods below a VPA. `cache` outlives the result.
Task<WantedPods> wanted_pods(const Cache& cache);

}  // namespace snug
