#include "updater/rules/rules.h"
#include "updater/view/worth.h"

namespace snug::planning {

Proposal make_restarting_changes(const View& view, const PodView& pod) {
  const Changes& changes = pod.wanted.restarting;
  if (Proposal waiting; changes.empty() || is_still_boosting(view, pod, waiting)) {
    return waiting;
  }
  const auto reason = reason_to_disrupt(view, pod, changes);
  return reason ? resize_with_restart(view, pod, changes, *reason) : holding(Reason::within_bounds);
}

}  // namespace snug::planning
