#pragma once

#include <vector>

#include "updater/plan.h"

/// The part of the updater that `snug restore` runs by itself.
namespace snug {

/// A live pod that is below its template, in its spec or as it runs.
struct BelowTemplate {
  Key pod;
  std::string uid;
  Sizes has;    ///< As it runs.
  Sizes lacks;  ///< The template's values that it is below.
};

struct RestorePlan {
  Plan plan;
  std::vector<BelowTemplate> below;
  bool under_way = false;  ///< One of those waits for its kubelet, or for the canary.
};

/// The settings under which a resize is taken back after `timeout`.
UpdaterSettings settings_for_restore(Duration timeout, Duration canary_wait);

/// The VPA as `plan_restore` needs it. One pod goes first, whatever earlier resizes have shown to be free.
Vpa for_restore(Vpa vpa);

/// The next steps of a restore that began at `started`, and nothing else that `plan` would do. It never lowers,
/// restarts or evicts. The caller keeps `plan.record` for the next plan.
RestorePlan plan_restore(const Workload& workload, const UpdaterSettings& settings, Time started, Time now);

/// `stored`, with the changes and the restarts that a restore has seen.
WorkloadRecord with_lessons(WorkloadRecord stored, const WorkloadRecord& seen);

}  // namespace snug
