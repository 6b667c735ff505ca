#pragma once

#include <string_view>

#include "cli/replay/trace.h"

namespace snug::replay {

/// Reads saved JSON answers to Prometheus range queries, which together have one series of CPU and one of memory.
/// The trace has no name. Throws `std::invalid_argument` with the cause.
Trace parse_query_answers(std::string_view text);

}  // namespace snug::replay
