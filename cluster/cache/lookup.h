#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cluster/cache/cache.h"

/// The questions about a pod that admission and the updater must answer alike.
namespace snug {

/// The one VPA that governs the pod, of those that name any of its ancestors: a person's before snug's; then one that
/// acts, before one that is Off but boosts, before one that is Off; then the oldest, then the first by name. A pod can
/// arrive before its owner does; it is then matched by the target's selector.
const Vpa* vpa_for(const Cache& cache, const Pod& pod);

/// Whether admission has anything to do for it.
bool sizes_new_pods(const Vpa& vpa);

/// The pods below the VPA's target that are neither finished nor being deleted.
std::vector<const Pod*> live_pods(const Cache& cache, const Vpa& vpa);

/// The cached owners of the pod, nearest first. The VPA's target stands in if the nearest has yet to arrive.
std::vector<const Owner*> owners_of(const Cache& cache, const Vpa& vpa, const Pod& pod);

/// Of the nearest of those that has one.
const PodTemplate* pod_template_for(const Cache& cache, const Vpa& vpa, const Pod& pod);

/// Whether one of the two is the other, or among its ancestors.
bool in_one_chain(const Cache& cache, const std::string& ns, const OwnerRef& a, const OwnerRef& b);

/// Whether upstream's webhook and updater are still at work in that namespace.
bool upstream_acts_in(const Cache& cache, const std::string& ns);

/// Whether the selectors of snug's webhook, as they are stored, take in a pod like this one. True if they are unknown.
bool webhook_reaches(const Cache& cache, const Pod& pod);

/// Whether upstream's recommender seems to be still at work on this VPA.
bool upstream_recommends(const Cache& cache, const Vpa& vpa, Time now);

/// The latest of the pauses on the VPA, on its namespace and on snug's own.
std::optional<Time> paused_until(const Cache& cache, const Vpa& vpa);

}  // namespace snug
