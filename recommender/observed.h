#pragma once

#include <optional>
#include <string>

#include "recommender/container_history.h"

/// What the recommender publishes of a container's history, beside its targets.
namespace snug {

/// What a young container still lacks, for people; empty once it is not young.
std::optional<std::string> youth_of(const ContainerHistory& container, const Treatment& treatment);

/// Every change costs a write. So a figure is set a little above the truth, and then stays as the VPA has it until
/// the truth passes it or lies clearly below.
ContainerObserved to_publish(const ContainerHistory& container, const Replicas& replicas, const Treatment& treatment,
                             bool young, Time now);

}  // namespace snug
