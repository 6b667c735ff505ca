#pragma once

#include <cstdint>

#include "model/pod.h"

namespace snug {

/// The condition of an earlier resize lingers for about a second after a new patch.
inline constexpr Duration condition_lingers = std::chrono::seconds(3);

/// How far the kubelet has come with the pod's spec.
enum class Progress : std::uint8_t { settled, unacknowledged, deferred, infeasible, in_progress, error };

Progress progress_of(const Pod& pod, Time now);

/// The kubelet has answered, and is not applying the spec.
bool is_stuck(Progress progress);

/// What the kubelet says of the resize, cut short.
std::string kubelet_message(const Pod& pod);

/// What the containers run with. A value that differs from `likely` or from the spec only by the kubelet's rounding is
/// given as it stands there.
Sizes sizes_in_force(const Pod& pod, const Sizes& likely = {});

}  // namespace snug
