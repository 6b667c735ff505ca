#pragma once

#include <vector>

#include "cluster/cache/feeds.h"

namespace snug {

/// The Events that say why containers end or pods do not come: a node's `SystemOOM`, evictions for memory, probe kills,
/// and an owner's `FailedCreate`.
std::vector<Feed> event_feeds(const Scope& scope, Cache& cache);

}  // namespace snug
