#pragma once

#include <span>

#include "cli/replay/result.h"

namespace snug::replay {

/// Fills imaginary nodes with the series of one source, exactly by their memory requests, and counts those whose use
/// passes that sum within a day. Only `nodes` and `overflowing_nodes` are set.
PerAlgorithm<Score> node_overflow(std::span<const Result* const> results);

}  // namespace snug::replay
