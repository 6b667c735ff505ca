#pragma once

#include <span>
#include <vector>

#include "model/pod.h"
#include "model/vpa.h"

namespace snug {

/// A new request and limit for one resource of one container.
struct Change {
  const Container* container = nullptr;
  Resource resource = Resource::cpu;
  Resources from;  ///< Of that resource only.
  Resources to;

  /// By its request, or by its limit where the request hardly moves.
  bool is_decrease() const;
  bool lowers_memory_limit() const;
  /// The same, less whatever falls; empty if that leaves nothing worth making.
  std::optional<Change> growth() const;
};

using Changes = std::vector<Change>;

/// Every change from `from` to `to`, for the containers of `pod`.
Changes changes_between(const Pod& pod, const Sizes& from, const Sizes& to);

/// Those that are large enough to make, or that bring a request inside the policy's bounds.
Changes worth_making(Changes changes, const Vpa& vpa);

Sizes with_changes(Sizes sizes, std::span<const Change> changes);

bool outside_policy(const Amounts& requests, const ContainerPolicy& policy);

}  // namespace snug
