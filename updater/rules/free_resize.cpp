#include <algorithm>

#include "model/following.h"
#include "model/resize_cost.h"
#include "model/sizes.h"
#include "updater/rules/proposal.h"
#include "updater/view/obstacles.h"
#include "updater/view/steps.h"

/// What every resize that restarts nothing keeps to, whichever rule proposes it.
namespace snug::planning {
namespace {

/// A request that returns to rest in the same resize stays on record until that has applied.
void record_where_it_rests(const PodView& pod, const Change& change, PodRecord& record) {
  const std::string& name = change.container->name;
  for_each_resource([&]<Unit U>(U) {
    if (U::resource == change.resource && (follows_use(pod, change) || is_followed(record, name, U::resource))) {
      record_following(record, name, or_zero<U>(aimed_of(pod, *change.container).resting));
    }
  });
}

bool takes_scarce_memory(const PodView& pod, const Change& change) {
  return pod.member.node != nullptr && pod.member.node->memory_pressure &&
         change.to.requests.memory > change.from.requests.memory && follows_use(pod, change);
}

}  // namespace

bool is_untried(const View& view, const Change& change) {
  return verdict_on(*view.record, change.container->name, change.resource) == Verdict::untried;
}

bool canary_goes_first(const View& view, const Change& change, Remarks& remarks) {
  const bool waits = is_untried(view, change) && view.canary_until && remarks.waits(view.now, *view.canary_until);
  if (waits) {
    remarks.hold(Reason::canary_under_way);
  }
  return waits;
}

bool would_be_canary(const View& view, std::span<const Change> changes) {
  return std::ranges::any_of(changes, [&](const Change& change) {
    return change.container->status.running_since && is_untried(view, change);
  });
}

Proposal resize_freely(const View& view, const PodView& pod, Changes changes, Reason reason, Proposal proposal) {
  std::erase_if(changes, [&](const Change& change) { return canary_goes_first(view, change, proposal); });
  Sizes to = with_changes(pod.spec, changes);
  if (changes.empty() || !keeps_qos(pod, to, proposal)) {
    return proposal;
  }
  const auto any = [&](const auto& holds) { return std::ranges::any_of(changes, holds); };
  const bool follows = reason == Reason::off_target && any([&](const Change& each) { return follows_use(pod, each); });
  proposal.claim = {.fresh_cache = reason != Reason::boost_ended && exceeds(pod.spec, to),
                    .waits_for_canary = any([&](const Change& each) { return is_untried(view, each); }),
                    .is_canary = would_be_canary(view, changes),
                    .soaks = any(&Change::lowers_memory_limit),
                    .returns_limit = any([&](const Change& each) { return returns_limit(pod, each); }),
                    .node_room = any([&](const Change& each) { return takes_scarce_memory(pod, each); })};
  proposal.action =
      resize_of(view, pod, std::move(to), follows ? Reason::following_load : reason, evidence_for(view, pod, changes));
  for (const Change& change : changes) {
    if (follows) {
      record_where_it_rests(pod, change, proposal.action->record);
    }
  }
  return proposal;
}

}  // namespace snug::planning
