#pragma once

#include <cstddef>
#include <string_view>

#include "model/vpa.h"
#include "recommender/estimate.h"
#include "recommender/settings.h"

namespace snug {

/// What the flags and the policy make of any estimate for one container, in upstream's order.
class Bounds {
 public:
  /// `containers` is how many share the pod's minimum.
  Bounds(const Vpa& vpa, std::string_view container, std::size_t containers, const RecommenderSettings& settings);

  ContainerRecommendation recommendation(const Estimates& estimates) const;

  /// For a request that follows use: the target's bounds, but a lower minimum unless somebody chose one.
  template <Unit U>
  U bounded(U request) const;

  const Totals& minimum() const { return minimum_; }
  const Amounts& maximum() const { return maximum_; }
  bool whole_cores() const { return whole_cores_; }

 private:
  template <Unit U>
  U rounded(U amount) const;
  template <Unit U>
  U capped(U amount) const;

  const RecommenderSettings* settings_;
  const ContainerPolicy* policy_;
  Totals minimum_;
  Amounts maximum_;
  bool whole_cores_;
};

}  // namespace snug
