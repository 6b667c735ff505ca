#pragma once

#include <memory>
#include <vector>

#include "cluster/cache/cache.h"
#include "cluster/cache/census.h"
#include "model/fit.h"

namespace snug {

/// All that it takes to size the pods of one VPA, for admission, the updater and the commands alike. What the pods
/// share is worked out once, when it is first needed. It is good until the caller next suspends.
class WorkloadLookup {
 public:
  /// `vpa` may be a changed copy of a cached one, or a stand-in. Without a `census`, it takes its own.
  WorkloadLookup(const Cache& cache, const Vpa& vpa, const Settings& flags, Time now,
                 std::shared_ptr<const Census> census = nullptr);
  WorkloadLookup(const WorkloadLookup&) = delete;
  WorkloadLookup& operator=(const WorkloadLookup&) = delete;

  Terms terms_for(const Pod& pod) const;
  Surroundings surroundings_of(const Pod& pod) const;
  /// For a pod that its owner is creating right now, unlike one that a forecast or a dry run asks about.
  Surroundings surroundings_at_creation(const Pod& pod) const;

  const VpaSettings settings;
  const std::vector<Hpa> hpas;  ///< Those that scale the target, or any owner above or below it.
  const bool paused;

 private:
  std::vector<Vacancy> vacancies_for(const Pod& pod) const;

  const Cache& cache_;
  const Vpa& vpa_;
  Time now_;
  mutable std::shared_ptr<const Census> census_;
};

}  // namespace snug
