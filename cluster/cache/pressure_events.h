#pragma once

#include <vector>

#include "cluster/cache/feeds.h"

namespace snug {

/// The Events by which kubelets say that a node ran out of memory: its `SystemOOM`, and evictions for memory.
std::vector<Feed> pressure_feeds(const Scope& scope, Cache& cache);

}  // namespace snug
