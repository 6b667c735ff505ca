#pragma once

#include <string>
#include <string_view>

#include "model/resources.h"

namespace snug {

/// The request and the limit of one resource, with the other's missing.
Resources part_of(const Resources& resources, Resource resource);

/// `base` with every value that `over` has.
Resources overlaid(Resources base, const Resources& over);
Sizes overlaid(Sizes base, const Sizes& over);

/// Value by value; a missing one loses.
Resources highest(Resources a, const Resources& b);

/// Value by value; a missing one counts as zero.
Resources sum(Resources a, const Resources& b);

/// Value by value; missing where either is.
Resources lowest(Resources a, const Resources& b);

/// The values of `a` that are above those of `b`, or that `b` lacks.
Resources above(Resources a, const Resources& b);

/// Whether `a` is above `b` in any value that both have.
bool exceeds(const Resources& a, const Resources& b);
bool exceeds(const Sizes& a, const Sizes& b);

/// The values of `to` that `from` does not have, for the containers that have any.
Sizes difference(const Sizes& from, const Sizes& to);

/// Empty for a container that `sizes` does not name.
const Resources& size_of(const Sizes& sizes, std::string_view container);

/// The least request of a container that snug sizes by its use instead of its target.
inline constexpr Totals least_below_target{10_m, 32_Mi};

/// A node's room is counted in bytes, so this much memory matters however large the container is.
inline constexpr Totals always_noticeable{Millicores::max(), 64_Mi};

/// The least amount that is a noticeable rise from `from`.
template <Unit U>
U least_rise(U from) {
  return from + std::min(scale_up(from, 102, 100) - from, always_noticeable.of<U>());
}

/// Whether a step is large enough to take even when it is free: 2% up, 5% down, or `always_noticeable`.
template <Unit U>
bool noticeable(std::optional<U> from, std::optional<U> to) {
  if (!to || from == to) {
    return false;
  }
  return !from || *to >= least_rise(*from) || *to <= scale_down(*from, 95, 100) ||
         *from - *to >= always_noticeable.of<U>();
}
bool noticeable(const Resources& from, const Resources& to);

/// For messages: `app: cpu 100m/200m, memory -/-; log: ...`.
std::string to_string(const Sizes& sizes);

}  // namespace snug
