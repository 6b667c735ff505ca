#pragma once

#include <vector>

#include "cli/replay/trace.h"

namespace snug::replay {

/// Two made-up weeks of a web service, a leaking cache and a batch worker. They illustrate; they prove nothing.
std::vector<Trace> synthetic_traces();

}  // namespace snug::replay
