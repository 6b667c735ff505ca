#include "updater/arbiter/ledger.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/scheduling.h"
#include "updater/refusals.h"

namespace snug::planning {
namespace {

bool backs_off(const PodView& pod, const Action& action, Time now, Remarks& remarks) {
  const auto& failures = pod.record.failures;
  const Duration longest = action.urgent ? Duration(8s) : Duration(5min);
  const bool waits = failures && remarks.waits(now, failures->last + back_off(1s, failures->count, longest));
  if (waits) {
    remarks.hold(failures->reason, failures->message);
  }
  return waits;
}

/// Disrupting a pod that is not Ready takes no capacity away, so there only snug's own disruptions count.
std::optional<Cut> too_many_down(const Pod& pod, const Group& group) {
  const int down = std::max(group.wanted - (pod.ready ? group.ready : group.running), group.disrupted);
  if ((pod.phase == Phase::pending ? group.disrupted : down) < group.tolerance) {
    return std::nullopt;
  }
  return Cut{.reason = Reason::eviction_tolerance,
             .detail = fmt::format("{} of {} replicas are down", down, group.wanted)};
}

/// Such a restart spends no budget, and the PDB still counts the pod as healthy.
bool is_being_rescued(const PodView& pod) {
  const auto& resize = pod.record.resize;
  return pod.pod.ready && pod.disrupted == Disrupted::no && resize && resize->restarts &&
         resize->phase == Resize::Phase::sent && !is_stuck(pod.progress);
}

/// A pod that could preempt grows only into free room, which the view shows as it was before this plan.
bool takes_node_room(const Proposal& proposal) {
  const Action& action = *proposal.action;
  const PodView& pod = *proposal.pod;
  return proposal.claim.node_room ||
         (action.kind == Action::Kind::resize && pod.member.node != nullptr &&
          could_preempt(pod.pod, lowest_priority(*pod.member.node)) &&
          !covers(scheduled_requests(pod.pod), total_requests(with_sizes(pod.pod, action.to))));
}

}  // namespace

Ledger::Ledger(const View& view, const Budget& budget, const Pdbs& pdbs)
    : view_(view),
      budget_(budget),
      pdbs_(pdbs),
      allowance_(budget.allowance),
      groups_(view.groups),
      evictions_(static_cast<int>(std::ranges::count(view.record->disruptions, true, &Disruption::eviction))),
      limit_returning_(view.limit_returning),
      rescuing_(std::ranges::any_of(view.pods, is_being_rescued)) {}

bool Ledger::allows(const Proposal& proposal, Remarks& remarks) const {
  const Action& action = *proposal.action;
  if (backs_off(*proposal.pod, action, view_.now, remarks)) {
    return false;
  }
  std::optional<Cut> why = turn_taken(proposal);
  why = why || !action.disrupts ? why : no_disruption_left(proposal);
  if (why) {
    remarks.hold(*why);
  }
  return !why && rate_allows(action, remarks);
}

std::optional<Cut> Ledger::turn_taken(const Proposal& proposal) const {
  const Claim& claim = proposal.claim;
  const Group& group = groups_[proposal.pod->group];
  if (claim.fresh_cache && !budget_.cache_fresh) {
    return Cut{.reason = Reason::cache_stale};
  }
  if (claim.waits_for_canary && canary_chosen_) {
    return Cut{.reason = Reason::canary_under_way};
  }
  if (claim.soaks && group.soaking >= group.tolerance) {
    return Cut{.reason = Reason::soaking};
  }
  if (claim.returns_limit && limit_returning_) {
    return Cut{.reason = Reason::resize_under_way, .detail = "limits return one pod at a time"};
  }
  if (takes_node_room(proposal) && filled_nodes_.contains(proposal.pod->member.node)) {
    return Cut{.reason = Reason::resize_deferred};
  }
  return std::nullopt;
}

std::optional<Cut> Ledger::no_disruption_left(const Proposal& proposal) const {
  const PodView& pod = *proposal.pod;
  if (proposal.action->kind == Action::Kind::evict && !pod.member.webhook_reaches) {
    return Cut{.reason = Reason::outside_webhook};
  }
  if (proposal.action->kind == Action::Kind::evict && !budget_.admission_works) {
    return Cut{.reason = Reason::admission_down};
  }
  if (rescuing_) {
    return Cut{.reason = Reason::restart_under_way, .detail = "a pod that looks Ready restarts for a higher limit"};
  }
  if (evictions_ >= proposal.claim.replacements) {
    return Cut{.reason = Reason::no_room, .detail = "other replacements may take what room there is"};
  }
  std::optional<Cut> why = too_many_down(pod.pod, groups_[pod.group]);
  why = why ? why : pdbs_.forbid(pod.pod);
  if (!why && proposal.claim.goes_alone && evictions_ > 0) {
    return Cut{.reason = Reason::canary_under_way, .detail = "one replacement has to be admitted first"};
  }
  return why;
}

bool Ledger::rate_allows(const Action& action, Remarks& remarks) const {
  const bool resize = action.kind == Action::Kind::resize && !action.urgent;
  const bool too_many_disruptions = action.disrupts && allowance_.disruptions <= 0;
  if (too_many_disruptions || (resize && allowance_.resizes <= 0) ||
      (action.kind == Action::Kind::evict && allowance_.evictions <= 0)) {
    remarks.hold(Reason::rate_limited);
    remarks.look_again_at(view_.now + (too_many_disruptions ? 3s : 1s));
    return false;
  }
  return true;
}

void Ledger::spend(const Proposal& proposal) {
  const Action& action = *proposal.action;
  const Claim& claim = proposal.claim;
  const PodView& pod = *proposal.pod;
  Group& group = groups_[pod.group];
  rescuing_ = rescuing_ || (action.restarts && !action.disrupts && pod.pod.ready);
  canary_chosen_ = canary_chosen_ || claim.is_canary;
  limit_returning_ = limit_returning_ || claim.returns_limit;
  group.soaking += claim.soaks ? 1 : 0;
  if (takes_node_room(proposal)) {
    filled_nodes_.insert(pod.member.node);
  }
  if (action.kind == Action::Kind::evict) {
    ++evictions_;
    --allowance_.evictions;
  } else if (action.kind == Action::Kind::resize && !action.urgent) {
    --allowance_.resizes;
  }
  if (action.disrupts) {
    group.running -= pod.pod.phase == Phase::running ? 1 : 0;
    group.ready -= pod.pod.ready ? 1 : 0;
    ++group.disrupted;
    --allowance_.disruptions;
  }
}

}  // namespace snug::planning
