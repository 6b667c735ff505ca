#pragma once

#include <cstdint>

#include "cli/inspect/options.h"
#include "cli/inspect/snapshot.h"

namespace snug::inspect {

/// `surroundings` adds all that `fit` and the updater look at.
enum class Depth : std::uint8_t { workloads, surroundings };

/// Throws, saying what to do, unless pods and VPAs can be read. Anything else that fails is a warning.
void read_cluster(const Options& options, Depth depth, Snapshot& snapshot);

}  // namespace snug::inspect
