#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "model/peers.h"
#include "model/terms.h"

/// The request that snug wants for a pod: the target, or less memory where that follows use, unless something
/// keeps it higher.
namespace snug {

/// Values that a container does not go below, and why.
struct Least {
  Resources size;
  Reason reason{};
  std::string_view sign;  ///< Of trouble, as the record has it.
};

/// For people: `amount`, and the trouble that calls for it if there was any.
std::string describe_least(const std::string& amount, const Least& least);

/// All that keeps one container up. Most of them are empty.
using Leasts = std::array<Least, 6>;

Leasts leasts_of(const Container& container, const Terms& terms);
/// For the pod that is being created, or the one that would replace it.
Leasts leasts_of_new(const Container& container, const Terms& terms, const Peers& peers);

Resources highest(const Leasts& leasts);

/// Empty for a resource that snug leaves alone.
Amounts aim_of(const Container& container, const Terms& terms);
/// The same if its memory request did not follow use.
Amounts resting_aim_of(const Container& container, const Terms& terms);
Aims aims_of(const Terms& terms);
Aims aims_of_new(const Terms& terms, const Peers& peers);

/// What keeps a container's request above its target.
std::vector<Cut> cuts_by(const Leasts& leasts, const Container& container, const Terms& terms);

template <Unit U>
std::optional<U> within_policy(std::optional<U> request, const ContainerPolicy& policy) {
  if (!request) {
    return request;
  }
  return std::min(*std::max(request, policy.min_allowed.of<U>()), policy.max_allowed.of<U>().value_or(U::max()));
}

}  // namespace snug
