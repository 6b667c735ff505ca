#include <algorithm>

#include "model/sizes.h"
#include "updater/rules/rules.h"

namespace snug::planning {

/// Where the arbiter denies a pod's decreases, its increases need not wait for them.
Proposal grow_freely(const View& view, const PodView& pod) {
  const Changes& wanted = pod.wanted.free;
  if (std::ranges::none_of(wanted, [](const Change& each) { return exceeds(each.from, each.to); })) {
    return {};
  }
  Changes changes;
  for (const Change& change : wanted) {
    if (const std::optional<Change> growth = change.growth()) {
      changes.push_back(*growth);
    }
  }
  return resize_freely(view, pod, std::move(changes), Reason::off_target);
}

}  // namespace snug::planning
