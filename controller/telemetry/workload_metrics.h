#pragma once

#include <functional>

#include "cluster/cache/cache.h"
#include "controller/telemetry/metrics.h"

namespace snug {

/// Each workload's original, in-force and target requests, summed over its pods, while `active`. So that sums over
/// replicas and workloads are right, only the leader reports, and a pod counts under one VPA.
void report_workload_requests(Metrics& metrics, const Cache& cache, std::function<bool()> active);

}  // namespace snug
