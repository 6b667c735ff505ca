#include "model/vpa.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <ranges>

namespace snug {
namespace {

constexpr std::array<std::string_view, 6> mode_names{"Off",  "Initial",           "Recreate",
                                                     "Auto", "InPlaceOrRecreate", "InPlace"};
constexpr std::array<std::string_view, 4> algorithm_names{"classic", "steady", "adaptive", "lean"};

constexpr std::array<std::string_view, 4> limit_rule_names{"Keep", "Fit", "Proportional", "Remove"};

/// In lower case, and without spaces.
std::string plain(std::string_view text) {
  std::string result;
  for (const unsigned char letter : text) {
    if (std::isspace(letter) == 0) {
      result += static_cast<char>(std::tolower(letter));
    }
  }
  return result;
}

template <class Enum>
std::optional<Enum> parse_name(const auto& names, std::string_view name, auto spelling) {
  const auto found = std::ranges::find(names, spelling(name), spelling);
  return found == names.end() ? std::nullopt : std::optional(static_cast<Enum>(found - names.begin()));
}

}  // namespace

std::string_view name_of(UpdateMode mode) { return mode_names.at(static_cast<std::size_t>(mode)); }
std::optional<UpdateMode> parse_update_mode(std::string_view name) {
  return parse_name<UpdateMode>(mode_names, name, std::identity{});
}

std::string_view name_of(Algorithm algorithm) { return algorithm_names.at(static_cast<std::size_t>(algorithm)); }
std::optional<Algorithm> parse_algorithm(std::string_view name) {
  return parse_name<Algorithm>(algorithm_names, name, plain);
}

std::string_view name_of(LimitRule rule) { return limit_rule_names.at(static_cast<std::size_t>(rule)); }

std::optional<LimitRule> parse_limit_rule(std::string_view name, Resource resource) {
  const auto rule = parse_name<LimitRule>(limit_rule_names, name, plain);
  return rule == LimitRule::remove && resource != Resource::cpu ? std::nullopt : rule;
}

std::optional<LimitRules> parse_limit_rules(std::string_view text) {
  std::string list = plain(text);
  if (list.ends_with(',')) {
    list.pop_back();
  }
  if (const auto both = parse_limit_rule(list, Resource::memory)) {
    return LimitRules{both, both};
  }
  LimitRules rules;
  for (const auto part : std::views::split(list, ',')) {
    const std::string_view item(part.begin(), part.end());
    const std::string_view name = item.substr(0, item.find('='));
    const Resource resource = name == "cpu" ? Resource::cpu : Resource::memory;
    const auto rule = parse_limit_rule(item.substr(std::min(name.size() + 1, item.size())), resource);
    if (!rule || name != name_of(resource) || of(rules, resource)) {
      return std::nullopt;
    }
    of(rules, resource) = rule;
  }
  return list.empty() ? std::nullopt : std::optional(rules);
}

bool updates_pods(const Vpa& vpa) {
  return vpa.mode != UpdateMode::off && vpa.mode != UpdateMode::initial && vpa.problems.empty();
}

bool resizes_pods(const Vpa& vpa) {
  return vpa.mode == UpdateMode::in_place || vpa.mode == UpdateMode::in_place_or_recreate;
}

bool evicts_pods(const Vpa& vpa) { return updates_pods(vpa) && vpa.mode != UpdateMode::in_place; }

bool has_foreign_targets(const Vpa& vpa) { return !vpa.recommendation.empty() && !vpa.observed && !vpa.snug_wrote; }

const Amounts& target_of(const Vpa& vpa, std::string_view container) {
  static constexpr Amounts none;
  const ContainerRecommendation* advice = find_in(vpa.recommendation, container);
  return advice != nullptr ? advice->target : none;
}

const ContainerObserved& observed_of(const Vpa& vpa, std::string_view container) {
  static constexpr ContainerObserved nothing;
  const ContainerObserved* found = vpa.observed ? find_in(vpa.observed->containers, container) : nullptr;
  return found != nullptr ? *found : nothing;
}

bool is_young(const Vpa& vpa, std::string_view container) {
  if (!has_foreign_targets(vpa)) {
    return observed_of(vpa, container).young;
  }
  return std::ranges::any_of(
      vpa.conditions, [](const Condition& each) { return each.type == low_confidence && each.status == "True"; });
}

const ContainerPolicy& policy_for(const Vpa& vpa, std::string_view container) {
  static const ContainerPolicy defaults;
  const ContainerPolicy* wildcard = &defaults;
  for (const ContainerPolicy& policy : vpa.policies) {
    if (policy.container == container) {
      return policy;
    }
    if (policy.container == "*") {
      wildcard = &policy;
    }
  }
  return *wildcard;
}

std::vector<IgnoredPolicy> ignored_policies(const std::vector<ContainerPolicy>& policies) {
  ByName<std::size_t> counting;
  for (std::size_t index = 0; index < policies.size(); ++index) {
    const std::string& name = policies[index].container;
    if (name == "*" || !counting.contains(name)) {
      counting[name] = index;
    }
  }
  std::vector<IgnoredPolicy> ignored;
  for (std::size_t index = 0; index < policies.size(); ++index) {
    if (const std::size_t counts = counting[policies[index].container]; counts != index) {
      ignored.push_back({.container = policies[index].container, .ignored = index, .counts = counts});
    }
  }
  return ignored;
}

std::string to_string(const IgnoredPolicy& policy) {
  return fmt::format("for \"{}\", containerPolicies[{}] counts and containerPolicies[{}] is ignored", policy.container,
                     policy.counts, policy.ignored);
}

bool names_container(const Vpa& vpa, std::string_view container) {
  return std::ranges::find(vpa.policies, container, &ContainerPolicy::container) != vpa.policies.end();
}

std::optional<StartupBoost> boost_for(const Vpa& vpa, std::string_view container) {
  const ContainerPolicy& policy = policy_for(vpa, container);
  if (policy.off) {
    return std::nullopt;
  }
  return policy.boost ? policy.boost : vpa.boost;
}

}  // namespace snug
