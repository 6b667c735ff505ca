#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/object.h"
#include "model/resources.h"
#include "model/selector.h"

namespace snug {

/// One item of a LimitRange. Minimums are rounded up and maximums down.
struct LimitRangeItem {
  bool whole_pod = false;  ///< Else per container.
  Amounts min;
  Amounts max;
  Resources defaults;
  PerResource<std::optional<std::int64_t>> max_ratio_milli;  ///< `maxLimitRequestRatio`, in thousandths.
};

struct Quota {
  std::string name;
  /// `scopes` and `scopeSelector` together, with the scope's name as the key.
  Selector scopes;
  Resources hard;
  Resources used;
};

struct Pdb {
  Key key;
  std::string resource_version;
  std::optional<Selector> selector;  ///< A missing selector matches no pod, an empty one every pod.
  bool status_current = false;       ///< `observedGeneration` has reached `generation`.
  bool sync_failed = false;
  int disruptions_allowed = 0;
  int current_healthy = 0;
  int desired_healthy = 0;
  ByName<Time> disrupted_pods;
  bool always_allows_unready = false;  ///< `unhealthyPodEvictionPolicy: AlwaysAllow`.
};

struct Namespace {
  Labels labels;
  std::optional<Time> paused_until;
};

struct Hpa {
  std::string name;
  OwnerRef target_ref;
  int max_replicas = 0;
  bool keda = false;  ///< KEDA owns it, and deletes it whenever scaling is paused.
  /// Its lowest targets for utilisation in percent, or zero, by container; the empty name stands for the whole pod.
  ByName<PerResource<int>> utilisation;
  int min_replicas = 1;
  int current_replicas = 0;
  int desired_replicas = 0;
  bool scaling_active = false;  ///< Its controller can read its metrics.
};

}  // namespace snug
