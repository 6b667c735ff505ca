#pragma once

#include <memory>
#include <string>

#include "cluster/cache/cache.h"

/// What the SizingPolicies say about one workload.
namespace snug {

/// The one that applies to that workload, if any.
std::shared_ptr<const SizingPolicy> sizing_policy_for(const Cache& cache, const std::string& ns,
                                                      const OwnerRef& workload);

/// When the VPA's pods may next be restarted or evicted: `Time{}` if they may now, and `Time::max()` for never.
Time windows_open_at(const Cache& cache, const Vpa& vpa, Time now);

}  // namespace snug
