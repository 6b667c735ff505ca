#include "model/vpa.h"

#include <algorithm>
#include <array>

namespace snug {
namespace {

constexpr std::array<std::string_view, 6> mode_names{"Off",  "Initial",           "Recreate",
                                                     "Auto", "InPlaceOrRecreate", "InPlace"};
constexpr std::array<std::string_view, 3> algorithm_names{"classic", "steady", "adaptive"};

template <class Enum>
std::optional<Enum> parse_name(const auto& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? std::nullopt : std::optional(static_cast<Enum>(found - names.begin()));
}

}  // namespace

std::string_view name_of(UpdateMode mode) { return mode_names.at(static_cast<std::size_t>(mode)); }
std::optional<UpdateMode> parse_update_mode(std::string_view name) { return parse_name<UpdateMode>(mode_names, name); }

std::string_view name_of(Algorithm algorithm) { return algorithm_names.at(static_cast<std::size_t>(algorithm)); }
std::optional<Algorithm> parse_algorithm(std::string_view name) { return parse_name<Algorithm>(algorithm_names, name); }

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
