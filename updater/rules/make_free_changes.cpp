#include "model/sizes.h"
#include "updater/rules/rules.h"

namespace snug::planning {
namespace {

bool cools_down(const View& view, const PodView& pod, const Change& change, Remarks& remarks) {
  const auto& last = pod.record.resize;
  return last && part_of(size_of(last->from, change.container->name), change.resource) != change.from &&
         remarks.waits(view.now, last->changed + view.settings.decrease_cooldown);
}

bool may_lower(const View& view, const PodView& pod, const Change& change, Remarks& remarks) {
  const Container& container = *change.container;
  const Group& group = view.groups[pod.group];
  const bool probed = container.has_liveness_probe || container.has_readiness_probe;
  if (const auto why = may_not_shrink(view, pod)) {
    remarks.hold(*why);
  } else if (change.resource == Resource::cpu && probed && !pod.pod.ready) {
    remarks.hold(Reason::startup_cpu, container.name + " is not Ready yet");
  } else if (cools_down(view, pod, change, remarks)) {
    remarks.hold(Reason::cooling_down);
  } else if (change.lowers_memory_limit() && group.soaking >= group.tolerance) {
    remarks.hold(Reason::soaking);
  } else {
    return true;
  }
  return false;
}

}  // namespace

/// Increases go at once; decreases take their time.
Proposal make_free_changes(const View& view, const PodView& pod) {
  if (pod.wanted.free.empty()) {
    return {};
  }
  Proposal proposal;
  Changes changes;
  for (const Change& change : pod.wanted.free) {
    if (!exceeds(change.from, change.to) || may_lower(view, pod, change, proposal)) {
      changes.push_back(change);
    } else if (const std::optional<Change> growth = change.growth()) {
      changes.push_back(*growth);
    }
  }
  return resize_freely(view, pod, std::move(changes), Reason::off_target, std::move(proposal));
}

}  // namespace snug::planning
