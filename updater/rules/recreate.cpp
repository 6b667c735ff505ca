#include <fmt/format.h>

#include <algorithm>

#include "model/following.h"
#include "model/left_alone.h"
#include "model/new_pod.h"
#include "model/sizes.h"
#include "updater/rules/replacement.h"
#include "updater/rules/rules.h"
#include "updater/view/kills.h"
#include "updater/view/obstacles.h"
#include "updater/view/worth.h"

namespace snug::planning {
namespace {

bool recreating_cures(Reason obstacle) {
  switch (obstacle) {
    case Reason::in_place_disabled:
    case Reason::resize_unsupported:
    case Reason::qos_class:
    case Reason::limit_decrease_unsupported:
    case Reason::limit_read_at_start:
    case Reason::resize_deferred:
    case Reason::resize_infeasible:
    case Reason::node_refuses_resize:
    case Reason::pdb_forbidden:
    case Reason::no_room:
      return true;
    default:
      return false;
  }
}

/// CPU that following gave away is never won back by an eviction, even for the memory that was asked along with it.
bool deferred_by_following(const PodView& pod, const Obstacle& obstacle) {
  return obstacle.reason == Reason::resize_deferred &&
         std::ranges::any_of(pod.wanted.obstacles, [&](const Obstacle& each) {
           return each.reason == Reason::resize_deferred && each.resource != Resource::memory &&
                  (each.wanted ? is_followed(pod.record, each.wanted->container->name, Resource::cpu)
                               : !pod.record.followed.empty());
         });
}

const Obstacle* obstacle_in_way(const PodView& pod, const Change& change, Time now, Remarks& remarks) {
  const auto found = std::ranges::find_if(pod.wanted.obstacles, [&](const Obstacle& each) {
    return (each.container.empty() || each.container == change.container->name) &&
           each.resource.value_or(change.resource) == change.resource && recreating_cures(each.reason) &&
           !deferred_by_following(pod, each) && !remarks.waits(now, each.evict_from);
  });
  return found == pod.wanted.obstacles.end() ? nullptr : &*found;
}

/// What the replacement would bring that no resize can.
Changes only_by_recreating(const View& view, const PodView& pod, const Sizes& from, const Sizes& replacement,
                           Remarks& remarks) {
  const Sizes reachable = with_changes(with_changes(from, pod.wanted.free), pod.wanted.restarting);
  Changes changes = worth_making(changes_between(pod.pod, reachable, replacement), view.vpa);
  std::erase_if(changes, [&](const Change& change) {
    const Container& container = *change.container;
    return !is_sized(container, view.vpa, pod.pod_template) || !admission_sees(container, pod.pod_template) ||
           (change.resource == Resource::cpu && container.before_boost) ||
           (resizes_pods(view.vpa) && obstacle_in_way(pod, change, view.now, remarks) == nullptr);
  });
  keep_what_a_disruption_gains(pod.pod, changes, remarks);
  return changes;
}

/// A new pod gets a new cgroup. That helps if its limit is above the one that the old cgroup may be stuck at, and
/// either it passes the last kill too, or raising in place has come to an end.
bool raises_fail(const PodView& pod, const Sizes& replacement, Time now) {
  return std::ranges::any_of(pod.pod.containers, [&](const Container& container) {
    if (!keeps_dying(pod, container, now)) {
      return false;
    }
    const Raises& raises = pod.record.raises.find(container.name)->second;
    const Bytes has = or_zero<Bytes>(container.resources.limits);
    const Bytes gets = or_zero<Bytes>(size_of(replacement, container.name).limits);
    return gets > raises.first_limit && (has <= raises.last_hit || gets >= has);
  });
}

bool is_for_room(const Cut& cut) { return cut.reason == Reason::no_room || cut.reason == Reason::pinned_to_node; }

/// An owner names a revision `NAME-HASH`. A CloneSet's pods carry the hash alone.
std::string_view hash_in(std::string_view revision) { return revision.substr(revision.rfind('-') + 1); }

bool would_change_revision(const Member& member) {
  return std::ranges::any_of(member.owners, [&](const Owner* owner) {
    return owner->update_revision.empty() ? owner->holds_back_template
                                          : hash_in(owner->update_revision) != hash_in(revision_of(*member.pod));
  });
}

bool may_evict(const View& view, const PodView& pod, const Sizes& from, const Sizes& to, Reason reason,
               Proposal& proposal) {
  if (const auto why = replacement_is_unsafe(view, pod, from, to, reason)) {
    proposal.hold(*why);
  } else if (would_change_revision(pod.member)) {
    proposal.hold(Reason::other_revision);
  } else if (const auto& backoff = view.record->backoff; backoff && proposal.waits(view.now, backoff->until)) {
    proposal.hold(Reason::replacement_unchanged);
  } else {
    proposal.claim = {.fresh_cache = true,
                      .goes_alone = !is_proven(view, to),
                      .replacements = room_for_replacements(view, pod, from, to, proposal)};
    // Creation times are whole seconds, and the replacement must have a later one.
    return proposal.claim.replacements > 0 && may_disrupt(view, pod, to, proposal) &&
           (view.newest_pod != view.now || !proposal.waits(view.now, view.now + 1s));
  }
  return false;
}

std::string evidence_to_evict(const View& view, const PodView& pod, const Changes& changes) {
  if (changes.empty()) {
    return "kills go on";
  }
  Remarks ignored;
  const Obstacle* obstacle = obstacle_in_way(pod, changes.front(), view.now, ignored);
  return evidence_for(view, pod, changes) +
         (obstacle == nullptr ? "" : fmt::format("; not in place: {}", text_of(obstacle->reason).name));
}

}  // namespace

/// Evicts a pod for what only its replacement can have.
Proposal recreate(const View& view, const PodView& pod) {
  Proposal proposal;
  const bool dying = kills_go_on(pod, view.now);
  if (!evicts_pods(view.vpa) || refusal_stands(*view.record, view.now) ||
      (resizes_pods(view.vpa) && pod.wanted.obstacles.empty() && !dying) ||
      (!dying && is_still_boosting(view, pod, proposal))) {
    return proposal;
  }
  const Sizes& from = pod.wanted.stranded_at ? *pod.wanted.stranded_at : pod.spec;
  const Fit fit = fit_new_pod(terms_of(view, pod), surroundings_of(view, pod));
  const Changes changes = only_by_recreating(view, pod, from, fit.sizes, proposal);
  if (!resizes_pods(view.vpa) || cannot_resize(view, pod)) {
    proposal.hold(fit.cuts);
  }

  std::optional<Reason> reason = reason_to_disrupt(view, pod, changes);
  if (raises_fail(pod, fit.sizes, view.now)) {
    reason = Reason::raise_ineffective;
  } else if (const auto cut = std::ranges::find_if(fit.cuts, is_for_room); cut != fit.cuts.end()) {
    // The replacement would bring only a part, or less than the pod has.
    proposal.hold(*cut);
    return proposal;
  } else if (changes.empty()) {
    return proposal;
  } else if (!reason || !meets_eviction_requirements(view.vpa, pod.pod, fit.sizes)) {
    proposal.hold(reason ? Reason::eviction_requirements : Reason::within_bounds);
    return proposal;
  }
  if (may_evict(view, pod, from, fit.sizes, *reason, proposal)) {
    Action& action =
        proposal.action.emplace(action_on(pod, Action::Kind::evict, *reason, evidence_to_evict(view, pod, changes)));
    action.from = from;
    action.to = fit.sizes;
    action.disrupts = true;
  }
  return proposal;
}

}  // namespace snug::planning
