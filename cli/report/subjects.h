#pragma once

#include <vector>

#include "cli/inspect/snapshot.h"

namespace snug::report {

/// One workload. Each live pod belongs to exactly one.
struct Subject {
  Vpa vpa;  ///< Where there is none, a stand-in in mode Off, with no UID.
  std::vector<const Pod*> pods;
  Labels labels;

  bool has_vpa() const { return !vpa.uid.empty(); }
};

std::vector<Subject> subjects_of(const inspect::Snapshot& snapshot, const Selector& selector);

/// YAML for a VPA in mode Off for each subject that could have one and has none, but for snug itself.
std::string missing_vpas(const inspect::Snapshot& snapshot, const std::vector<Subject>& subjects);

}  // namespace snug::report
