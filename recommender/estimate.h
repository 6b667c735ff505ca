#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "recommender/advice.h"

namespace snug {

/// Upstream's largest amount, which as an upper bound means "none".
inline constexpr double most_units = 1e14;

/// Truncates as upstream does. NaN reads as zero.
template <Unit U>
U truncated(double units) {
  return U(units > 0 ? static_cast<std::int64_t>(std::min(units, most_units)) : 0);
}

template <Unit U>
double units_of(U amount) {
  return static_cast<double>(amount.count());
}

template <Unit U>
U scaled(U amount, double factor) {
  return truncated<U>(units_of(amount) * factor);
}

/// What an algorithm makes of one resource, before minimums and the policy.
template <Unit U>
struct Estimate {
  Basis basis = Basis::unknown;
  U observed;
  U size;
  U lower_bound;
  U upper_bound;
};

using Estimates = PerResource<Estimate<Millicores>, Estimate<Bytes>>;

/// Makes `floor` the least target, and any request below it out of bounds.
template <Unit U>
void raise_to(Estimate<U>& estimate, U floor, Basis basis, U observed) {
  if (floor > estimate.size) {
    estimate.basis = basis;
    estimate.observed = observed;
    estimate.size = floor;
  }
  estimate.lower_bound = std::max(estimate.lower_bound, floor);
  estimate.upper_bound = std::max(estimate.upper_bound, floor);
}

}  // namespace snug
