#pragma once

#include <vector>

#include "cli/output/plot.h"
#include "cluster/usage/prometheus_history.h"
#include "model/vpa.h"

namespace snug::inspect {

/// By `request`, `limit`, `template` or `forecast`; oldest first.
using SizeLines = PerResource<ByName<std::vector<output::Point>>>;

struct PastSizes {
  Duration step{};
  ByName<SizeLines> containers;  ///< The largest of any pod, from kube-state-metrics.
  SizeLines all_pods;            ///< The sums, from snug's own series.
};

/// Empty where Prometheus has no such series. Throws `PrometheusError`.
Task<PastSizes> read_past_sizes(const Prometheus& prometheus, const HistoryOptions& options, const Vpa& vpa,
                                PodsOfWorkload pods, Time end);

}  // namespace snug::inspect
