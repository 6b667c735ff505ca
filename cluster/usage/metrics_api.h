#pragma once

#include <memory>

#include "cluster/kube/client.h"
#include "cluster/usage/source.h"

namespace snug {

/// Reads `metrics.k8s.io`, which metrics-server provides.
std::unique_ptr<UsageSource> metrics_api_source(kube::Client client);

}  // namespace snug
