#pragma once

#include <string>
#include <vector>

#include "cli/inspect/snapshot.h"

/// `snug pause`, `snug restore` and `snug resume`.
namespace snug::restore {

/// The VPAs that `names` and `selector` choose, and those that govern any of their pods.
std::vector<Vpa> vpas_chosen(const inspect::Snapshot& snapshot, const std::vector<std::string>& names,
                             const Selector& selector);

/// The same, with a stand-in for each workload whose pods carry snug's record and have no VPA any more.
std::vector<Vpa> workloads_chosen(inspect::Snapshot& snapshot, const std::vector<std::string>& names,
                                  const Selector& selector);

inline bool is_stand_in(const Vpa& vpa) { return vpa.uid.empty(); }

}  // namespace snug::restore
