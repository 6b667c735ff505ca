#pragma once

#include <functional>
#include <list>
#include <string_view>

#include "cluster/kube/watch.h"
#include "controller/loops/context.h"

namespace snug {

using EvictionHandler = std::function<void(const Key& pod, std::string_view container, Bytes used, Time at)>;

/// Follows the Events by which kubelets say that a node ran out of memory. A node's `SystemOOM` goes to the cache;
/// an eviction for memory goes to `evicted`.
std::list<kube::Watch> watch_pressure_events(const Context& context, EvictionHandler evicted);

}  // namespace snug
