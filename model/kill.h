#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/pod.h"
#include "model/settings.h"

namespace snug {

/// The container's latest run that has ended, whether or not it was restarted.
const Termination* last_run(const Container& container);

/// What ended a run.
enum class Cause : std::uint8_t {
  limit,  ///< The kernel, for the container's own memory limit.
  node,   ///< The kernel, since the node itself ran out of memory.
  /// SIGKILL or SIGTERM, which nothing that was done to the pod explains. The sender may be a probe, a person, or the
  /// kernel with a runtime that failed to say so (containerd/containerd#8180).
  signal,
  other,
};

Cause cause_of(const Termination& run, const Pod& pod, const Container& container,
               std::optional<Time> node_out_of_memory);

/// For people, after the container's name. It says no more than the container's status does.
std::string how_it_ended(const Termination& run);

/// The size under which `run` ended, which a resize may have changed since.
Resources size_during(const Termination& run, const PodRecord& record, const Container& container);

/// What a container is taken to need after it was killed while using `used`.
Bytes bumped(Bytes used, const ContainerPolicy& policy, const Settings& settings);

/// A leak must not eat the node, so one day's kills raise a limit no further than this.
Bytes leak_cap(Bytes first_limit_today, std::optional<Bytes> template_limit);

}  // namespace snug
