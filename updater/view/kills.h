#pragma once

#include "updater/view/view.h"

namespace snug::planning {

/// The kill that the container has not yet got over, if it will be started again.
const Termination* recent_kill(const Pod& pod, const Container& container, Time now);

/// Whether a container dies within moments, raise after raise.
bool keeps_dying(const PodView& pod, const Container& container, Time now);
bool kills_go_on(const PodView& pod, Time now);

}  // namespace snug::planning
