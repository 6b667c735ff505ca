#pragma once

#include <optional>
#include <vector>

#include "model/surroundings.h"
#include "model/terms.h"
#include "model/usage.h"

/// From the requests that snug aims for to a size that is safe, and that the cluster will take.
namespace snug {

struct Fit {
  Sizes sizes;  ///< Of every container, changed or not.
  std::vector<Cut> cuts;
};

/// The size of a pod that is being created, or of the one that would replace it.
Fit fit_new(const Aims& aims, const Terms& terms, const Surroundings& surroundings);

/// What is asked of a running pod.
struct Ask {
  Aims aims;
  PodMemory memory;              ///< A limit falls only where use is known.
  ByName<Millicores> cpu_peaks;  ///< The highest use by any replica in the last hour.
  /// For a change that has one purpose: a limit moves only to its floor, or where its request takes it along.
  bool only_what_must = false;
  std::optional<Bytes> most_memory_growth;  ///< Of each limit.
};

/// The size that the pod can take in place.
Fit fit_running(const Ask& ask, const Terms& terms, const Surroundings& surroundings);

/// Why the API server would refuse the pod with those sizes. If it exists, its share of each quota counts as free.
std::optional<Cut> admission_refusal(const Sizes& sizes, const Terms& terms, const Surroundings& surroundings);

}  // namespace snug
