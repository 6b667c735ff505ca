#pragma once

#include <optional>

#include "model/pod.h"
#include "model/vpa.h"
#include "recommender/settings.h"

namespace snug {

/// The container's latest run that has ended, whether or not it was restarted.
const Termination* last_run(const Container& container);

/// Whether a probe seems to have ended `run` before the container was up.
bool killed_by_probe(const Pod& pod, const Container& container, const Termination& run);

/// The memory limit under which `run` was killed, which the updater may have raised since.
std::optional<Bytes> limit_hit(const Pod& pod, const Container& container, const Termination& run);

/// Whether the kill is explained by the node itself having run out at that time.
bool node_ran_out(const Termination& run, std::optional<Time> node_out_of_memory);

/// What a container is taken to need after it was killed while using `used`.
Bytes bumped(Bytes used, const ContainerPolicy& policy, const RecommenderSettings& settings);

}  // namespace snug
