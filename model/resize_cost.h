#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "model/node.h"
#include "model/pod.h"
#include "model/settings.h"

namespace snug {

/// Why the pod cannot be resized in place at all. `node` is null where it is unknown.
std::optional<Cut> cannot_resize(const Pod& pod, const Node* node, const Settings& settings);

Verdict verdict_on(const WorkloadRecord& seen, std::string_view container, Resource resource);

enum class Cost : std::uint8_t { free, restart };

/// What a change costs in place, by the container's resize policy and by what resizes were seen to do.
Cost cost_of(const Container& container, Resource resource, const WorkloadRecord& seen);

/// Whether the process sized itself by this limit at its start, and a resize would not restart it.
bool needs_restart_to_lower_limit(const Container& container, Resource resource, const WorkloadRecord& seen);

/// Whether this resource of the running pod can change, and restart nothing by it.
bool can_change_freely(const Pod& pod, const Container& container, Resource resource, const WorkloadRecord& seen,
                       const Settings& settings);

/// Whether snug would change this resource of the running pod, and restart nothing by it.
bool changes_freely(const Pod& pod, const Container& container, Resource resource, const Vpa& vpa,
                    const Settings& settings);

}  // namespace snug
