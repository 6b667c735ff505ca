#pragma once

#include <array>
#include <vector>

#include "model/units.h"
#include "recommender/checkpoint.h"

namespace snug {

/// Upstream's decaying histogram, with its bucket edges and its rounding. Values are cores or bytes.
class Histogram {
 public:
  static constexpr int bucket_count = 176;

  Histogram(Resource resource, Duration half_life);

  void add(double value, double weight, Time at);
  void subtract(double value, double weight, Time at);
  /// `other` has the same resource and half-life.
  void merge(const Histogram& other);

  bool empty() const;

  /// For each share, the end of the bucket that holds that much of the weight; zero if empty.
  std::array<double, 3> percentiles(std::array<double, 3> shares) const;

  HistogramCheckpoint save() const;

  /// Stays empty if no run of samples up to `now` could have produced `checkpoint`.
  void load(const HistogramCheckpoint& checkpoint, Time now);

 private:
  int bucket_of(double value) const;
  double& weight_of(int bucket);
  double decay_factor(Time at);

  Resource resource_;
  int first_bucket_ = 0;
  Duration half_life_;
  Time reference_;
  double total_ = 0;
  std::vector<double> weights_;  ///< Only the range of buckets in use, from `first_bucket_`.
};

}  // namespace snug
