#pragma once

#include <cstdint>
#include <span>
#include <string_view>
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
};

using Changes = std::vector<Change>;

/// Every change from `from` to `to`, for the containers of `pod`.
Changes changes_between(const Pod& pod, const Sizes& from, const Sizes& to);

/// Those that are large enough to make, or that bring a request inside the policy's bounds.
Changes worth_making(Changes changes, const Vpa& vpa);

Sizes with_changes(Sizes sizes, std::span<const Change> changes);

template <class T>
auto& of(T& values, Resource resource) {
  return resource == Resource::cpu ? values.cpu : values.memory;
}

bool outside_policy(const Amounts& requests, const ContainerPolicy& policy);

Verdict verdict_on(const WorkloadRecord& seen, std::string_view container, Resource resource);

enum class Cost : std::uint8_t { free, restart };

/// What a change costs in place.
Cost cost_of(const Container& container, Resource resource, const WorkloadRecord& seen);

}  // namespace snug
