#pragma once

#include <span>
#include <string>

#include "cluster/cache/cache.h"

namespace snug {

/// By quota: what the namespace's workloads other than `own` need to start the pods that they may yet want. Those are
/// their missing replicas, up to an HPA's `maxReplicas`, their surge, and a CronJob's next run.
ByName<Resources> neighbours_need(const Cache& cache, const std::string& ns, const OwnerRef& own,
                                  std::span<const Quota> quotas);

}  // namespace snug
