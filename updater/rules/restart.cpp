#include <algorithm>

#include "updater/rules/rules.h"

namespace snug::planning {

/// Kubernetes applies no PDB to a resize, so snug spends the budget as the API server does for an eviction.
void restart(Pass& pass, Candidate& candidate, std::span<const Change> changes, Reason reason) {
  Sizes to = with_changes(candidate.spec, changes);
  if (const auto why = may_not_disrupt(pass, candidate)) {
    hold(candidate, *why);
    return;
  }
  if (pass.allowance.resizes <= 0) {
    hold(candidate, held(Reason::rate_limited));
    look_again(pass, pass.now + 1s);
    return;
  }
  if (!keeps_qos(candidate, to)) {
    return;
  }
  --pass.allowance.resizes;
  Action& action = resize(pass, candidate, std::move(to), reason, evidence_for(pass, candidate, changes));
  Disruption disruption;
  if (const Pdb* pdb = pdb_of(pass, *candidate.pod)) {
    action.pdb_entry = {pdb->key, pdb->resource_version, std::max(pdb->disruptions_allowed - 1, 0), pass.now};
    action.record.resize->pdb = disruption.pdb = pdb->key.name;
    disruption.stamp = disruption.previous_stamp = pass.now;
    pass.written_pdbs.push_back(pdb);
  }
  count_disruption(pass, candidate, action, std::move(disruption));
}

void make_restarting_changes(Pass& pass, Candidate& candidate) {
  if (candidate.restarting.empty()) {
    return;
  }
  if (const auto reason = reason_to_disrupt(pass, candidate, candidate.restarting)) {
    restart(pass, candidate, candidate.restarting, *reason);
  } else {
    hold(candidate, held(Reason::within_bounds));
  }
}

}  // namespace snug::planning
