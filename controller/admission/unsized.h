#pragma once

#include <functional>

#include "cluster/cache/cache.h"
#include "cluster/cache/scope.h"
#include "controller/telemetry/metrics.h"

namespace snug {

/// Counts the new pods that admission should have sized and left no mark on. It goes by the pods themselves, so it
/// also counts those whose review timed out or never arrived. `scope` outlives the cache's changes.
void count_unsized_pods(Cache& cache, const Scope& scope, std::function<bool()> synced, Metrics& metrics);

}  // namespace snug
