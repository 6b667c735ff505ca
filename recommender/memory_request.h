#pragma once

#include <optional>

#include "model/vpa.h"
#include "recommender/container_history.h"

/// The memory request that follows use. Memory follows slowly, as following fast only adds resizes.
namespace snug {

/// What the request has to cover under `adaptive` or `lean`. Empty while too little is known.
std::optional<Bytes> memory_to_cover(const ContainerHistory& container, Algorithm algorithm, bool stale, Time now);

/// The request for that. It stays at `current` unless that is too low, or `may_lower` and it is well above.
Bytes following_request(Bytes needed, std::optional<Bytes> current, bool may_lower);

}  // namespace snug
