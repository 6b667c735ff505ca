#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "model/units.h"
#include "recommender/heavy_nodes.h"
#include "recommender/load.h"
#include "recommender/needs.h"
#include "recommender/peaks.h"
#include "recommender/usual_memory.h"
#include "recommender/week.h"

namespace snug {

struct HistogramCheckpoint {
  std::optional<Time> reference;
  std::map<int, std::uint32_t> weights;  ///< By bucket, scaled so that the largest is 10,000.
  double total_weight = 0;

  bool operator==(const HistogramCheckpoint&) const = default;
};

/// The status of upstream's VerticalPodAutoscalerCheckpoint.
struct ClassicCheckpoint {
  HistogramCheckpoint cpu;
  HistogramCheckpoint memory;
  std::optional<Time> first_sample;
  std::optional<Time> last_sample;
  std::int64_t samples = 0;

  bool operator==(const ClassicCheckpoint&) const = default;
};

/// The use of all replicas together, which is what an HPA spreads over them.
struct TotalUse {
  Days days;
  PerResource<Duration> sampled;

  bool operator==(const TotalUse&) const = default;
};

/// What snug keeps beyond upstream's format.
struct CheckpointExtras {
  bool inherited = false;                    ///< The history began in upstream's recommender.
  std::optional<std::string> runtime_class;  ///< Unknown until a pod has been seen.
  Time newest_pod;                           ///< When the newest pod of that class was created.
  bool sidecar = false;
  Time last_cpu;
  Time last_memory;
  Time last_kill;
  Bytes request_at_kill;
  Time last_eviction;
  Time last_run;  ///< Runs that ended by then have been looked at.
  Week week;
  Peaks peaks;
  Load load;
  UsualMemory usual_memory;
  Needs needs;
  TotalUse total;
  NodeHistory nodes;

  bool operator==(const CheckpointExtras&) const = default;
};

/// One container's history at rest.
struct Checkpoint {
  std::string container;
  ClassicCheckpoint classic;
  std::optional<CheckpointExtras> extras;  ///< Missing where upstream wrote the checkpoint.

  bool operator==(const Checkpoint&) const = default;
};

}  // namespace snug
