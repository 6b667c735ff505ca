#include "updater/rules/rules.h"

namespace snug::planning {

/// Any action would overwrite a record that a later release may still be able to read.
Proposal leave_unreadable(const View& /*view*/, const PodView& pod) {
  if (pod.pod.record_problem.empty()) {
    return {};
  }
  Proposal proposal = holding(Reason::state_unreadable, pod.pod.record_problem);
  proposal.is_final = true;
  return proposal;
}

}  // namespace snug::planning
