#pragma once

#include <string>

#include "cli/replay/result.h"

namespace snug::replay {

/// An SVG plot of one resource: usage, each algorithm's requests and, for memory, its kills. Its elements have the
/// classes `usage`, `warm-up`, `grid` and the algorithms' names.
std::string plot(const Result& result, Resource resource, Duration warm_up);

}  // namespace snug::replay
