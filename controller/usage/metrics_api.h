#pragma once

#include <memory>

#include "controller/kube/client.h"
#include "controller/usage/source.h"

namespace snug {

/// Reads `metrics.k8s.io`, which metrics-server provides.
std::unique_ptr<UsageSource> metrics_api_source(kube::Client client);

}  // namespace snug
