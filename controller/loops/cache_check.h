#pragma once

#include "controller/loops/context.h"

namespace snug {

/// Asks the API server whether the cache has the workload's pods as they are now. A watch that has gone silent takes
/// some seconds to notice, and a disruption must not rest on pods that went down meanwhile.
Task<bool> pods_are_current(const Context& context, std::string ns, OwnerRef target);

}  // namespace snug
