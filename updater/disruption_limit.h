#pragma once

#include <deque>
#include <map>

#include "model/object.h"
#include "updater/plan.h"

namespace snug {

/// The cluster-wide limits: disruptions a minute and at once, and the rate limits on evictions and resizes.
class DisruptionLimit {
 public:
  explicit DisruptionLimit(const UpdaterSettings& settings);

  Allowance allowance(Time now) const;

  /// Counts the plan's actions as taken, whatever becomes of them. Every plan is charged, even an empty one.
  void charge(const Key& vpa, const Plan& plan, Time now);

  /// For a VPA that is gone.
  void forget(const Key& vpa);

 private:
  struct Bucket {
    double tokens = 0;
    Time counted;
  };

  double tokens(const Bucket& bucket, Time now) const;
  int whole_tokens(const Bucket& bucket, Time now) const;
  void take(Bucket& bucket, Time now) const;

  UpdaterSettings settings_;
  std::deque<Time> started_;
  std::map<Key, int> under_way_;
  Bucket evictions_;
  Bucket resizes_;
};

}  // namespace snug
