#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "model/resources.h"
#include "model/vpa.h"

namespace snug {

/// The flags that more than one role obeys.
struct Settings {
  std::optional<Algorithm> algorithm;  ///< Empty unless someone chose one.
  LimitRules limits;
  Duration min_history = std::chrono::hours(24);
  Duration min_limit_history = std::chrono::days(7);

  double oom_bump_ratio = 1.2;
  Bytes oom_min_bump = 100_Mi;
  Totals container_max;   ///< Where the policy has no `maxAllowed`; zero for none.
  Millicores most_boost;  ///< Zero for none.

  bool in_place = true;
  int kubernetes_minor = 37;  ///< Of the API server. Before 1.33 there are no resizes.
};

/// Where a setting comes from. Each outranks those before it.
enum class Origin : std::uint8_t { by_default, flag, sizing_policy, annotation };

struct Origins {
  Origin algorithm{};
  PerResource<Origin> limits;
  Origin min_history{};
};

/// The settings of one VPA.
struct VpaSettings : Settings {
  PerResource<LimitRule> limit_rules;  ///< `limits`, with the default wherever nobody chose.
  Origins origins;
};

/// `algorithm` is the one that makes the targets. Only the recommender has to name it, as it publishes its choice.
VpaSettings settings_for(const Vpa& vpa, const Settings& flags, std::optional<Algorithm> algorithm = {});

/// The policy's `maxAllowed`, else the flags'.
template <Unit U>
std::optional<U> max_allowed(const ContainerPolicy& policy, const Settings& settings) {
  const U global = settings.container_max.of<U>();
  return policy.max_allowed.of<U>() || global <= U{} ? policy.max_allowed.of<U>() : std::optional(global);
}

}  // namespace snug
