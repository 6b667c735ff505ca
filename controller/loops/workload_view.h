#pragma once

#include <deque>

#include "cluster/cache/cache.h"
#include "controller/loops/recent_usage.h"
#include "updater/workload.h"

namespace snug {

/// One VPA's part of the cache, as the updater wants it. It is good until the caller next suspends.
struct WorkloadView {
  /// `vpa` may be a changed copy of a cached one.
  WorkloadView(const Cache& cache, const Vpa& vpa, const RecentUsage& usage, Time now);
  WorkloadView(const WorkloadView&) = delete;
  WorkloadView& operator=(const WorkloadView&) = delete;

  Workload workload;
  Budget budget;               ///< With only its PDBs filled in.
  const Vpa* rival = nullptr;  ///< An older VPA that has some of the pods.

 private:
  std::deque<PodMemory> memory_;
};

}  // namespace snug
