#pragma once

#include <optional>
#include <string>

#include "model/vpa.h"
#include "platform/json/json.h"

/// How to tell the VPAs that snug creates for a policy's `createVPAs`.
namespace snug {

/// Deployments, StatefulSets, DaemonSets and CronJobs.
bool can_be_enrolled(const OwnerRef& workload);

/// Of the VPA that snug would create for that workload.
Key enrolled_key(const std::string& ns, const OwnerRef& workload);

/// Empty unless it has both snug's annotation and the name that snug gives, so a renamed copy is a person's.
std::optional<Enrolled> decode_enrolled(Json vpa);

}  // namespace snug
