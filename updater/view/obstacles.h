#pragma once

#include <optional>
#include <vector>

#include "updater/view/view.h"

/// Why a change cannot be made in place, known beforehand or from an earlier refusal.
namespace snug::planning {

std::optional<Cut> cannot_lower_limit(const View& view, const PodView& pod, const Container& container);

/// `sizes`, but with each memory limit that the API server would not let fall from the spec's.
Sizes keeping_raised_limits(const View& view, const PodView& pod, Sizes sizes);

/// Under a pod-level request, a container's request neither frees nor reserves anything. Only a higher limit counts.
void keep_what_a_disruption_gains(const Pod& pod, Changes& changes, Remarks& remarks);

/// What the pod's node has free; empty if the node is unknown.
std::optional<Totals> room_beside(const PodView& pod);

/// Whether the change lifts a limit that is below its rule.
bool returns_limit(const PodView& pod, const Change& change);

/// Changes when the LimitRanges or the quotas do.
std::uint32_t inputs_of(const View& view, const PodView& pod);

/// A rescue restarts only what is down anyway, and so needs no PDB.
enum class Purpose : std::uint8_t { routine, rescue };

/// Takes out of `changes` those that the kubelet or the API server would turn down, and says what is in their way.
std::vector<Obstacle> set_aside_refused(const View& view, const PodView& pod, Changes& changes, Remarks& remarks,
                                        Purpose purpose = Purpose::routine);

}  // namespace snug::planning
