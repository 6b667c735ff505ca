#pragma once

#include <optional>
#include <span>
#include <utility>

#include "updater/view/view.h"

/// Whether a change is worth making, and upstream's reasons to disrupt a pod for one.
namespace snug::planning {

/// Whether each request and limit is so near where it should be that not even a free resize is worth it.
bool is_near_aim(const View& view, const PodView& pod);

/// Judged on the whole way to the aim, before `fit`; or on `changes` alone.
std::optional<Reason> reason_to_disrupt(const View& view, const PodView& pod);
std::optional<Reason> reason_to_disrupt(const View& view, const PodView& pod, std::span<const Change> changes);

bool meets_eviction_requirements(const Vpa& vpa, const Pod& pod, const Sizes& to);

/// Larger for a pod that must grow, and then for one that is further from its aim.
std::pair<bool, double> need_of(const View& view, const PodView& pod);

}  // namespace snug::planning
