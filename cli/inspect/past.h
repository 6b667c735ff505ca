#pragma once

#include <vector>

#include "cli/inspect/options.h"
#include "cli/inspect/snapshot.h"

namespace snug::inspect {

/// Reads the past of these VPAs' targets, if there is an address. False, with a warning, if a query failed.
bool read_past(const Options& options, const std::vector<const Vpa*>& vpas, Snapshot& snapshot);

/// The same for their requests and limits.
bool read_past_sizes(const Options& options, const std::vector<const Vpa*>& vpas, Snapshot& snapshot);

}  // namespace snug::inspect
