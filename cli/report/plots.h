#pragma once

#include <string>

#include "cli/report/entry.h"

namespace snug::report {

/// The HTML with a workload's plots: those of each container, and of all pods together.
std::string plots_of(const Entry& entry, const inspect::PastSizes& past, Time now);

}  // namespace snug::report
