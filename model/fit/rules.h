#pragma once

#include "model/fit/draft.h"

/// The steps of `fit`, by the file that holds them.
namespace snug::fitting {

// slots.cpp

/// Opens a slot, at its aim, for each of `resources` in each container that snug sizes.
void open_slots(Draft& draft, PerResource<bool> resources);

// policy.cpp

void follow_policy(Draft& draft);
void keep_whole_cores(Draft& draft);
void stay_below_fractional_limits(Draft& draft);

// limits.cpp

void follow_limit_rules(Draft& draft);
void put_limits_with_requests(Draft& draft);
/// Only where nobody chose `Proportional`.
void report_limits_below_template(Draft& draft);

// removal.cpp

/// Takes the CPU limits out of a new pod, and says which of them stay.
std::vector<Cut> remove_cpu_limits(Pod& pod, const Inputs& in);

// safe_limits.cpp

void keep_limit_safe(Draft& draft, Slot<Millicores>& slot);
void keep_limit_safe(Draft& draft, Slot<Bytes>& slot);
/// Why the defaults that a resize brings with it make `resized` unsafe or illegal.
std::optional<Cut> harm_of_defaults(const Pod& resized, const Inputs& in);

// qos.cpp

/// A new pod's class is judged as admission sees it, before any container is injected.
Qos class_of(const Pod& pod, const Inputs& in);
void stay_guaranteed(Draft& draft);
void stay_burstable(Draft& draft);
bool changes_class(const Draft& draft);

// limit_range.cpp

void bound_requests_by_limit_range(Draft& draft);
void bound_limits_by_limit_range(Draft& draft);
void add_limit_range_ceilings(const Inputs& in, std::vector<Ceiling>& ceilings);
std::optional<Cut> limit_range_refusal(const Pod& pod, std::span<const LimitRangeItem> rules);

// quota.cpp

void add_quota_ceilings(const Inputs& in, std::vector<Ceiling>& ceilings);
/// A quota on a request or a limit makes every container state it.
std::optional<Cut> missing_for_quota(const Pod& pod, const Surroundings& surroundings);
std::optional<Cut> over_quota(const Pod& pod, const Pod& replaced, const Surroundings& surroundings);

// schedulable.cpp

void keep_requests_inside_pod_resources(Draft& draft);
void keep_limits_inside_pod_resources(Draft& draft);
std::optional<Cut> pod_resources_refusal(const Pod& pod);
std::optional<Ceiling> node_ceiling(const Draft& draft);
void warn_of_limits_above_nodes(Draft& draft);

// free_room.cpp

void keep_requests_inside_free_room(Draft& draft);

// ceiling.cpp

/// What the containers need together, without overhead or pod-level resources.
Resources containers_total(const Pod& pod);
/// The pod as a quota counts it: each value is the larger of the spec's and the one that the kubelet still holds.
Pod with_allocated(const Pod& pod);
/// What later webhooks will add to the pod.
Resources injected_later(const Inputs& in);
/// That, and the pod's overhead.
Resources beside_containers(const Inputs& in);
/// A ceiling on whole-pod totals, as one on the containers. Pod-level resources stand in for theirs, which are then
/// free.
Ceiling on_containers(Ceiling ceiling, const Pod& pod, const Resources& beside);
void cap_requests(Draft& draft, const Ceiling& ceiling);
void cap_limits(Draft& draft, const Ceiling& ceiling);
bool breaks(const Draft& draft, const Ceiling& ceiling);

}  // namespace snug::fitting
