#pragma once

#include "model/constraints.h"
#include "model/pod.h"

namespace snug {

/// Takes the pod to have requests, as it does once snug has sized it. Affinities are not known, so that scope matches.
bool in_scope(const Pod& pod, const Quota& quota);

/// What a quota counts for the pod, which during a resize is the larger of old and new.
Resources charge_of(const Pod& pod);

}  // namespace snug
