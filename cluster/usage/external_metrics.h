#pragma once

#include <memory>
#include <string>

#include "cluster/kube/client.h"
#include "cluster/usage/source.h"

namespace snug {

struct ExternalMetrics {
  PerResource<std::string> names;  ///< Empty for a resource that is not read.
  std::string container_label;
};

/// Reads `external.metrics.k8s.io`: one request for each pod and resource.
std::unique_ptr<UsageSource> external_metrics_source(kube::Client client, ExternalMetrics metrics);

}  // namespace snug
