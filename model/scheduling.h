#pragma once

#include "model/surroundings.h"
#include "model/terms.h"

/// What the scheduler will do with the pod that is being created, or with the one that would replace it.
namespace snug {

bool could_preempt(const Pod& pod, std::int32_t lowest_priority);

/// Whether growth could lead to a preemption in room that only looks free, since snug does not see all who need it.
bool could_preempt_unseen(const Pod& pod, const Surroundings& surroundings);

/// Whether the replacement can count on the room that the pod leaves. It cannot if it comes while the pod is still
/// there, and would preempt others rather than wait.
bool inherits_room(const Pod& pod, const Surroundings& surroundings);

/// Whether that many pods like this one, each requesting `each`, surely find a node without preempting anyone.
/// `usual` is what such a pod would request without snug.
bool has_room_for(int pods, const Totals& each, const Totals& usual, const Pod& pod, const Surroundings& surroundings);

/// The pods of its owner that have yet to be admitted, this one included.
int pods_to_come(const Pod& pod, const Surroundings& surroundings);

/// Whether a pod that requests `each` may stay Pending for a while, so that a node autoscaler can add a node for it.
bool may_wait_for_node(const Totals& each, const Terms& terms, const Surroundings& surroundings);

/// Whether a node that a cluster autoscaler can add would hold it.
bool declared_node_holds(const Totals& each, const Pod& pod, const Surroundings& surroundings);

}  // namespace snug
