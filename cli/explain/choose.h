#pragma once

#include <string>
#include <vector>

#include "cli/inspect/snapshot.h"

namespace snug::explain {

/// The VPAs that match `selector` and any of `names`, or all that match if there is no name. A name is a VPA's or a
/// target's, or `KIND/NAME`. Throws `std::runtime_error`, saying what to do next, if a name matches nothing.
std::vector<const Vpa*> choose(const inspect::Snapshot& snapshot, const std::vector<std::string>& names,
                               const Selector& selector);

}  // namespace snug::explain
