#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "model/resources.h"
#include "model/vpa.h"

namespace snug {

/// How `classic` reads one resource's histogram.
struct PercentileSettings {
  double target = 0.9;
  double lower_bound = 0.5;
  double upper_bound = 0.95;
  Duration confidence_interval = std::chrono::hours(24);
  Duration half_life = std::chrono::hours(24);

  bool operator==(const PercentileSettings&) const = default;
};

/// What only `classic` obeys. Whoever changes one of these expects upstream's maths.
struct EstimateSettings {
  PerResource<PercentileSettings> percentiles;
  double margin = 0.15;
  Duration memory_interval = std::chrono::hours(24);
  int memory_interval_count = 8;

  bool operator==(const EstimateSettings&) const = default;
};

struct RecommenderSettings {
  std::optional<Algorithm> algorithm;  ///< Empty unless someone chose one.
  EstimateSettings estimate;

  double oom_bump_ratio = 1.2;
  Bytes oom_min_bump = 100_Mi;

  /// Shared among a pod's containers.
  double pod_min_millicores = 25;
  double pod_min_mebibytes = 250;
  Totals container_max;  ///< Where the policy has no `maxAllowed`; zero for none.

  Totals round_to{.cpu = 1_m, .memory = 1_B};
  bool humanize_memory = false;
  bool integer_cpu = false;

  bool in_place = true;  ///< False where no pod can be resized, so that every change costs a disruption.

  /// Usage older than this is unknown. It must span a few sampling intervals.
  Duration stale_after = std::chrono::minutes(10);
};

inline bool tunes_estimate(const RecommenderSettings& settings) { return settings.estimate != EstimateSettings{}; }

}  // namespace snug
