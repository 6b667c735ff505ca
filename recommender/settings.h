#pragma once

#include <chrono>

#include "model/resources.h"
#include "model/settings.h"

namespace snug {

/// How `classic` reads one resource's histogram.
struct PercentileSettings {
  double percentile = 0.9;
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

struct RecommenderSettings : Settings {
  EstimateSettings estimate;

  /// Shared among a pod's containers.
  double pod_min_millicores = 25;
  double pod_min_mebibytes = 250;
  PerResource<bool> pod_min_given;  ///< Only then does it bind a request that follows use.

  Totals round_to{.cpu = 1_m, .memory = 1_B};
  bool humanize_memory = false;
  bool integer_cpu = false;

  /// Usage older than this is unknown. It must span a few sampling intervals.
  Duration stale_after = std::chrono::minutes(10);
};

inline bool tunes_estimate(const RecommenderSettings& settings) { return settings.estimate != EstimateSettings{}; }

}  // namespace snug
