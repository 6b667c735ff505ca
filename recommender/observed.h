#pragma once

#include <optional>
#include <string>

#include "recommender/container_history.h"

/// What the recommender publishes of a container's history, beside its targets.
namespace snug {

/// How closely a published figure tracks the truth.
template <Unit U>
struct Precision {
  double margin;    ///< A new figure is this factor above the truth,
  U multiple;       ///< and then rounded up.
  double too_high;  ///< An old figure is replaced once it is this factor above a new one.
};

template <Unit U>
std::optional<U> figure_for(std::optional<U> truth, std::optional<U> published, const Precision<U>& precision) {
  if (!truth) {
    return std::nullopt;
  }
  const U fresh = up_to_multiple(std::max(*truth, scaled(*truth, precision.margin)), precision.multiple);
  return published >= truth && *published < scaled(fresh, precision.too_high) ? *published : fresh;
}

/// What a young container still lacks, for people; empty once it is not young.
std::optional<std::string> youth_of(const ContainerHistory& container, const Treatment& treatment);

/// Every change costs a write. So a figure is set a little above the truth, and then stays as the VPA has it until
/// the truth passes it or lies clearly below.
ContainerObserved to_publish(const ContainerHistory& container, const Replicas& replicas, const Treatment& treatment,
                             bool young, Time now);

/// The highest use of all replicas together, for the resources that have `--min-limit-history` of it.
Amounts total_to_publish(const ContainerHistory& container, const Treatment& treatment);

}  // namespace snug
