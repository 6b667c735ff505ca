#pragma once

#include <optional>

#include "model/terms.h"

/// `Keep`, `Fit` and `Proportional`: the limit that goes with a request, before the cluster has its say.
namespace snug {

/// All that the rule reads about one resource of one container.
template <Unit U>
struct LimitFacts {
  LimitRule rule = LimitRule::keep;
  U template_request;
  U template_limit;  ///< Zero if the limit came later.
  U present;         ///< The pod's own, or for a new pod the one that its peers were raised to.
  U least;           ///< What floors, trouble and youth ask for.
  U after_kill;      ///< What a recent kill in any replica called for.

  U target;
  U peak;                 ///< It raises a memory limit.
  std::optional<U> need;  ///< What `Fit` would leave it; empty while nothing may fall.
  bool returns = true;    ///< Whether a limit below the rule's goes back up.

  U cap = U::max();  ///< It stops a rise that no kill called for.
  std::optional<U> max_allowed;
};

/// `present` is the limit that the container starts from, `least` its floors, and `used` its own recent peak.
template <Unit U>
LimitFacts<U> limit_facts(const Container& container, const Terms& terms, U present, U least, U used);

template <Unit U>
U limit_for(U request, const LimitFacts<U>& facts);

/// The limit that `Keep` or `Fit` gives without any headroom. One below this is below its rule.
template <Unit U>
U least_by_rule(const LimitFacts<U>& facts);

}  // namespace snug
