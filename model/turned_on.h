#pragma once

#include "model/vpa.h"

/// What mode Off foretells, and how a VPA gets from there to what was foretold.
namespace snug {

/// The mode whose sizes mode Off shows.
inline constexpr UpdateMode mode_once_on = UpdateMode::in_place;

/// A VPA in mode Off as it would be in `mode_once_on`, with that mode's targets. Any other VPA as it is.
Vpa turned_on(Vpa vpa);

/// Whether the VPA resizes pods, but its status may still be that of mode Off.
bool is_just_turned_on(const Vpa& vpa);

/// Replaces the targets with those that the recommender published for `mode_once_on`.
void take_targets_once_on(Vpa& vpa);

}  // namespace snug
