#pragma once

#include <optional>
#include <vector>

#include "model/workload_record.h"
#include "updater/action.h"
#include "updater/settings.h"
#include "updater/workload.h"

namespace snug {

/// The next steps for one workload. Carry them out in this order, and make no other plan for it meanwhile:
///
/// 1. Charge the plan to the `DisruptionLimit`, before anything can interleave.
/// 2. Store `record`, if there is one, on the VPA. If that fails, drop every action that is not `urgent`.
/// 3. Run each action through an `Execution`. They concern different pods, so they may run side by side.
/// 4. Plan again: at once if all went well and anything was written, else with back-off; also whenever the VPA,
///    a pod, a PDB or usage changes, and at `look_again`.
///
/// Stopping at any point is safe: each record is stored before the call that it describes, and the next plan
/// tells from the pod and the PDB whether that call arrived.
struct Plan {
  std::vector<Action> actions;           ///< Urgent ones first, and at most one for each pod.
  std::vector<Hold> holds;               ///< At most one for each pod and reason.
  std::optional<WorkloadRecord> record;  ///< Only if it differs from the stored one.
  std::optional<Time> look_again;
  int disruptions_under_way = 0;  ///< With those that this plan starts.
};

/// The same inputs always give the same plan. Every VPA needs one, since even mode Off ends start-up boosts.
Plan plan(const Workload& workload, const Budget& budget, const UpdaterSettings& settings, Time now);

/// Whether snug has left the pod with a boost, or with a request that follows use. Such a pod needs plans even
/// once no VPA governs it: those of a workload with `vpa_deleted`, whose VPA is in mode Off and has no targets.
bool has_leftovers(const Pod& pod);

}  // namespace snug
