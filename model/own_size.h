#pragma once

#include <string_view>

#include "model/pod.h"
#include "model/vpa.h"

/// A DaemonSet's pod on a heavy node has a size of its own, on top of the one that all of its pods share.
namespace snug {

/// The node that the pod is on, or that its DaemonSet made it for; else empty.
std::string_view node_of(const Pod& pod);

/// By node; empty for a container that has no heavy nodes.
const ByName<OwnSize>& own_sizes_of(const Vpa& vpa, std::string_view container);

/// Empty for an ordinary pod.
const OwnSize& own_size_of(const Vpa& vpa, const Pod& pod, std::string_view container);

/// `target_of` and `observed_of` as they hold for this pod.
Amounts target_for(const Vpa& vpa, const Pod& pod, std::string_view container);
ContainerObserved observed_for(const Vpa& vpa, const Pod& pod, std::string_view container);

}  // namespace snug
