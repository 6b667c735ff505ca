#pragma once

#include "recommender/bounds.h"
#include "recommender/container_history.h"

namespace snug {

/// What to publish of the container's heavy nodes. Under `classic` they get no targets, as upstream has none.
ByName<OwnSize> own_sizes(const ContainerHistory& container, const Treatment& treatment, const Bounds& bounds,
                          Time now);

/// The shared CPU request that covers the heavy nodes which have no size of their own; zero if there are none.
Millicores cpu_for_left_out(const NodeHistory& nodes);

}  // namespace snug
