#include "model/settings.h"

#include <tuple>
#include <utility>

#include "model/sizing_policy.h"

namespace snug {
namespace {

template <class T>
std::pair<std::optional<T>, Origin> first_chosen(std::optional<T> annotation, std::optional<T> policy,
                                                 std::optional<T> flag) {
  if (annotation) {
    return {annotation, Origin::annotation};
  }
  if (policy) {
    return {policy, Origin::sizing_policy};
  }
  return {flag, flag ? Origin::flag : Origin::by_default};
}

}  // namespace

VpaSettings settings_for(const Vpa& vpa, const Settings& flags, std::optional<Algorithm> algorithm) {
  static const SizingPolicy none;
  const SizingPolicy& policy = vpa.sizing_policy ? *vpa.sizing_policy : none;
  VpaSettings settings{flags};
  std::tie(settings.algorithm, settings.origins.algorithm) =
      first_chosen(vpa.algorithm, policy.algorithm, flags.algorithm);

  const auto flag = flags.min_history == Settings{}.min_history ? std::nullopt : std::optional(flags.min_history);
  const auto [min_history, origin] = first_chosen(vpa.min_history, policy.min_history, flag);
  settings.min_history = min_history.value_or(flags.min_history);
  settings.origins.min_history = origin;

  const bool foreign = !algorithm && has_foreign_targets(vpa);
  if (!algorithm) {
    algorithm = vpa.observed ? vpa.observed->algorithm : settings.algorithm;
  }
  const LimitRule by_default = foreign || algorithm == Algorithm::classic ? LimitRule::proportional : LimitRule::keep;
  for (const Resource resource : {Resource::cpu, Resource::memory}) {
    auto& chosen = of(settings.limits, resource);
    std::tie(chosen, of(settings.origins.limits, resource)) =
        first_chosen(of(vpa.limits, resource), of(policy.limits, resource), chosen);
    of(settings.limit_rules, resource) = chosen.value_or(by_default);
  }
  return settings;
}

}  // namespace snug
