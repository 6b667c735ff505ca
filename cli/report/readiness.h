#pragma once

#include <string>
#include <vector>

#include "cli/inspect/snapshot.h"

namespace snug::report {

/// Whether a workload that snug does not size yet can be turned on, and then gets its forecast.
struct Readiness {
  std::vector<std::string> waits_for;  ///< Empty if it is ready.
  bool in_place = true;                ///< Else some pod gets its size only when it is replaced.
};

/// `yes`, or `no` and why.
std::string describe(const Readiness& readiness);

/// For a VPA in mode Off, or a stand-in.
Readiness readiness_of(const inspect::Snapshot& snapshot, const Vpa& vpa, const Forecast& forecast);

}  // namespace snug::report
