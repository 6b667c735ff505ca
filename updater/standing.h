#pragma once

#include "updater/plan.h"

namespace snug {

/// Adds the holds that last even while the workload is at rest.
void add_standing_holds(Plan& plan, const Workload& workload, const UpdaterSettings& settings, Time now);

}  // namespace snug
