#pragma once

#include <string>
#include <vector>

#include "cli/replay/trace.h"
#include "cluster/usage/prometheus_history.h"

namespace snug::replay {

/// Reads `deployment/web` or `sts/db`. Throws `std::invalid_argument`.
OwnerRef parse_workload(std::string_view text);

/// One trace per container name, which at each time has the most that any pod used of each resource.
std::vector<Trace> busiest_pod_traces(const PastUsage& usage, const std::string& source);

/// Throws if Prometheus cannot be read or knows nothing of the workload.
std::vector<Trace> read_workload(const PrometheusOptions& connection, const HistoryOptions& options,
                                 const std::string& ns, const OwnerRef& workload);

}  // namespace snug::replay
