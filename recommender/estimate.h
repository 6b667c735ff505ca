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

template <Unit U>
U up_to_multiple(U amount, U step) {
  return step.count() > 1 ? scale_up(amount, 1, step.count()) * step.count() : amount;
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

/// Makes `need` the least size, and any request below it out of bounds.
template <Unit U>
void raise_to(Estimate<U>& estimate, U need, Basis basis, U observed) {
  if (need > estimate.size) {
    estimate.basis = basis;
    estimate.observed = observed;
    estimate.size = need;
  }
  estimate.lower_bound = std::max(estimate.lower_bound, need);
  estimate.upper_bound = std::max(estimate.upper_bound, need);
}

/// Makes `most` the largest size.
template <Unit U>
void lower_to(Estimate<U>& estimate, U most) {
  estimate.size = std::min(estimate.size, most);
  estimate.lower_bound = std::min(estimate.lower_bound, most);
}

}  // namespace snug
