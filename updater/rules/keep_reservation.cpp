#include "updater/rules/rules.h"

namespace snug::planning {

/// A restarting resize has an entry in the PDB's `disruptedPods` until the pod is back. The arbiter knows the PDB,
/// and so whether the entry is due for renewal, or is still there to release.
Proposal keep_reservation(const View& /*view*/, const PodView& pod) {
  if (pod.disrupted == Disrupted::restarting) {
    return {.action = action_on(pod, Action::Kind::renew, Reason::restart_under_way), .is_final = true};
  }
  if (pod.disrupted == Disrupted::restart_over) {
    return {.action = action_on(pod, Action::Kind::release, Reason::restart_over), .is_final = true};
  }
  return {};
}

}  // namespace snug::planning
