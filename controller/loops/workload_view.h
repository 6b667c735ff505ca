#pragma once

#include <deque>

#include "cluster/cache/workload_lookup.h"
#include "controller/loops/recent_usage.h"
#include "updater/workload.h"

namespace snug {

/// Stands in for the VPA that the pod no longer has. It has no UID, and its name is none that a VPA can have.
Vpa stand_in_for(const Cache& cache, const Pod& pod);

/// One VPA's part of the cache, as the updater wants it. It is good until the caller next suspends.
struct WorkloadView {
  /// `vpa` may be a changed copy of a cached one. A stand-in gets the pods that no VPA governs.
  WorkloadView(const Cache& cache, const Vpa& vpa, const Settings& flags, const RecentUsage& usage, Time now);

  const WorkloadLookup& lookup() const { return lookup_; }

  Workload workload;
  Budget budget;               ///< With only its PDBs filled in.
  const Vpa* rival = nullptr;  ///< Another VPA, which governs some of the pods.

 private:
  WorkloadLookup lookup_;
  std::deque<PodMemory> memory_;
};

}  // namespace snug
