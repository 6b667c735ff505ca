#pragma once

#include <vector>

#include "updater/plan.h"
#include "updater/rules/proposal.h"

namespace snug::planning {

/// Gives each pod its first proposal that the budget allows, and a hold for each that it denies. Nothing else spends
/// PDBs, tolerance, rate limits, node room or the canary's turn.
Plan arbitrate(const View& view, std::vector<Proposal> proposals, const Budget& budget);

}  // namespace snug::planning
