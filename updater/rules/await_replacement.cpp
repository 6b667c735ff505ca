#include "updater/rules/rules.h"

namespace snug::planning {

/// A pod whose eviction may still arrive gets nothing else.
Proposal await_replacement(const View& /*view*/, const PodView& pod) {
  return {.is_final = pod.disrupted == Disrupted::being_evicted};
}

}  // namespace snug::planning
