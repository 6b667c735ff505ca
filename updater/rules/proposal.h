#pragma once

#include <limits>
#include <optional>
#include <span>
#include <string>

#include "updater/view/view.h"

namespace snug::planning {

/// What an action needs that other pods may want too. Only the arbiter hands these out.
struct Claim {
  bool fresh_cache = false;       ///< It shrinks or disrupts the pod.
  bool waits_for_canary = false;  ///< It must not go while another pod is the canary.
  bool is_canary = false;
  bool soaks = false;  ///< It lowers a memory limit.
  bool returns_limit = false;
  bool node_room = false;   ///< It takes what its node has left.
  bool goes_alone = false;  ///< An eviction whose replacement a policy may refuse.
  /// For an eviction: how many replacements like this one the nodes have room for.
  int replacements = std::numeric_limits<int>::max();
};

/// What one rule would do to one pod.
struct Proposal : Remarks {
  std::optional<Action> action;
  Claim claim;
  bool is_final = false;  ///< No later rule gets the pod, even without an action.
  const PodView* pod = nullptr;
};

Proposal holding(Reason reason, std::string detail = {});

/// An action that changes no size yet, with the pod's record as it stands.
Action action_on(const PodView& pod, Action::Kind kind, Reason reason, std::string evidence = {});

/// A resize to `to`, with the record that lets later plans follow it up.
Action resize_of(const View& view, const PodView& pod, Sizes to, Reason reason, std::string evidence);

/// The targets and the use behind `changes`, for people.
std::string evidence_for(const View& view, const PodView& pod, std::span<const Change> changes);

/// `fit` keeps the class for a whole change, but a part of it may not.
bool keeps_qos(const PodView& pod, const Sizes& to, Remarks& remarks);

/// Whether no resize has yet shown what this change does to its container.
bool is_untried(const View& view, const Change& change);
bool canary_goes_first(const View& view, const Change& change, Remarks& remarks);
bool would_be_canary(const View& view, std::span<const Change> changes);

/// Why a pod may not shrink now, whatever that costs.
std::optional<Reason> may_not_shrink(const View& view, const PodView& pod);

/// A pod that is starting with a boost is not disrupted for its size.
bool is_still_boosting(const View& view, const PodView& pod, Remarks& remarks);

/// Whether the pod may be disrupted at all to get those sizes, whatever the budget.
bool may_disrupt(const View& view, const PodView& pod, const Sizes& to, Remarks& remarks);

/// Each adds the resize to `proposal`, or says there why not.
Proposal resize_freely(const View& view, const PodView& pod, Changes changes, Reason reason, Proposal proposal = {});
Proposal resize_with_restart(const View& view, const PodView& pod, std::span<const Change> changes, Reason reason,
                             Proposal proposal = {});

}  // namespace snug::planning
