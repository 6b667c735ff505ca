#pragma once

#include <chrono>

#include "model/units.h"

namespace snug {

/// The flags that only the updater obeys.
struct UpdaterSettings {
  Duration interval = std::chrono::minutes(1);

  int min_replicas = 2;
  double eviction_tolerance = 0.5;
  double pod_update_threshold = 0.1;
  Duration in_bounds_lifetime = std::chrono::hours(12);
  Duration evict_after_oom = std::chrono::minutes(10);

  Duration canary_wait = std::chrono::seconds(30);       ///< How long a resize is watched for a restart.
  Duration decrease_cooldown = std::chrono::minutes(5);  ///< From a pod's last resize to its next decrease.
  Duration decrease_soak = std::chrono::minutes(2);      ///< Between two batches of lowered memory limits.
  Duration deferred_timeout = std::chrono::minutes(5);
  Duration acknowledge_timeout = std::chrono::seconds(60);     ///< For the kubelet to take a restarting resize.
  Duration unacknowledged_timeout = std::chrono::minutes(10);  ///< And any other.
  Duration in_progress_timeout = std::chrono::minutes(30);     ///< A container may take its whole grace period to stop.

  int disruptions_per_minute = 20;
  int disruptions_at_once = 10;
  double rate_limit = -1;  ///< Evictions a second, and resizes a second; off unless positive.
  int rate_burst = 1;
};

}  // namespace snug
