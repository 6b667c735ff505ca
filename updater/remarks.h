#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "updater/action.h"

namespace snug::planning {

/// What is not being done and why, and when that may change.
struct Remarks {
  std::vector<Hold> holds;  ///< At most one for each reason.
  std::optional<Time> look_again;

  void hold(Reason reason, std::string detail = {});
  void hold(const Cut& cut);
  void hold(std::span<const Cut> cuts);
  void look_again_at(Time at);
  void add(const Remarks& others);

  /// True while `until` is ahead, in which case the plan is looked at again then.
  bool waits(Time now, Time until);
};

}  // namespace snug::planning
