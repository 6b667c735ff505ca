#include "model/settings.h"

namespace snug {

VpaSettings settings_for(const Vpa& vpa, const Settings& flags, std::optional<Algorithm> algorithm) {
  VpaSettings settings{flags};
  settings.algorithm = vpa.algorithm ? vpa.algorithm : flags.algorithm;
  settings.min_history = vpa.min_history.value_or(flags.min_history);

  const bool foreign = !algorithm && has_foreign_targets(vpa);
  if (!algorithm) {
    algorithm = vpa.observed ? vpa.observed->algorithm : settings.algorithm;
  }
  const LimitRule by_default = foreign || algorithm == Algorithm::classic ? LimitRule::proportional : LimitRule::keep;
  for (const Resource resource : {Resource::cpu, Resource::memory}) {
    auto& chosen = of(settings.limits, resource);
    chosen = of(vpa.limits, resource) ? of(vpa.limits, resource) : chosen;
    of(settings.limit_rules, resource) = chosen.value_or(by_default);
  }
  return settings;
}

}  // namespace snug
