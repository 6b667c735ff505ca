#pragma once

#include <vector>

#include "updater/rules/proposal.h"

/// A rule is a pure function of the view. It sees no budget, and nothing of what other rules propose.
namespace snug::planning {

using Rule = Proposal (*)(const View& view, const PodView& pod);

Proposal leave_unreadable(const View& view, const PodView& pod);
Proposal raise_to_floors(const View& view, const PodView& pod);
Proposal undo_failed_resize(const View& view, const PodView& pod);
Proposal resize_back_if_unschedulable(const View& view, const PodView& pod);
Proposal await_replacement(const View& view, const PodView& pod);
Proposal keep_reservation(const View& view, const PodView& pod);
Proposal restore_template(const View& view, const PodView& pod);
Proposal end_boost(const View& view, const PodView& pod);
Proposal give_back_room(const View& view, const PodView& pod);
Proposal return_requests(const View& view, const PodView& pod);
Proposal return_limits(const View& view, const PodView& pod);
Proposal make_free_changes(const View& view, const PodView& pod);
Proposal grow_freely(const View& view, const PodView& pod);
Proposal recreate(const View& view, const PodView& pod);
Proposal take_what_fits(const View& view, const PodView& pod);
Proposal make_restarting_changes(const View& view, const PodView& pod);

/// What each rule has to say about each pod, in the order in which the arbiter should consider it.
std::vector<Proposal> propose(const View& view);

/// The same for a restore alone, which `snug restore` carries out without the controller.
std::vector<Proposal> propose_restore(const View& view);

/// The values of the template that the pod is below, in its spec or as it runs.
Sizes below_template(const View& view, const PodView& pod);

}  // namespace snug::planning
