#pragma once

#include <vector>

#include "cluster/cache/feeds.h"

namespace snug {

/// The Events by which kubelets say why containers end: a node's `SystemOOM`, evictions for memory, and probe kills.
std::vector<Feed> pressure_feeds(const Scope& scope, Cache& cache);

}  // namespace snug
