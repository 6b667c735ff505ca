#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <vector>

#include "model/constraints.h"
#include "model/fit.h"
#include "model/node.h"
#include "model/owner.h"
#include "model/pod.h"
#include "model/usage.h"
#include "model/vpa.h"

namespace snug {

/// One pod of a workload, with what is known about it.
struct Member {
  const Pod* pod = nullptr;
  const Node* node = nullptr;          ///< Null while it is unscheduled, or if nodes are unknown.
  const PodMemory* memory = nullptr;   ///< Null without fresh usage.
  std::vector<const Owner*> owners{};  ///< Its owner chain as far as it is known, nearest first.
  bool webhook_reaches = true;         ///< Whether the API server would have its replacement reviewed.
};

/// Of the pod's nearest owner that has one.
inline const PodTemplate* pod_template_of(const std::vector<const Owner*>& owners) {
  const auto owner = std::ranges::find_if(owners, [](const Owner* each) { return each->pod_template.has_value(); });
  return owner == owners.end() ? nullptr : &*(*owner)->pod_template;
}

/// One VPA and the pods that it governs. It owns none of them.
struct Workload {
  const Vpa* vpa = nullptr;
  VpaSettings settings;
  /// In a stable order. Pods that are being deleted, have finished or have just gone belong here too, since how they
  /// ended may show trouble.
  std::vector<Member> members;
  std::vector<LimitRangeItem> limit_ranges;
  std::vector<Hpa> hpas;                      ///< Those that scale any of the owners now.
  ByName<Millicores> cpu_peaks;               ///< By container: the highest use by any replica in the last hour.
  std::optional<FailedCreate> failed_create;  ///< The latest of any of its owners.
  Time windows_open_at;                       ///< Until then nothing is disrupted but for a kill; `max()` for never.
  bool paused = false;                        ///< By the VPA, by its namespace or by snug's own.
  bool vpa_deleted = false;                   ///< `vpa` only stands in for one, so no record can be stored on it.
  /// Asked only for pods that may change, and perhaps several times. It must not take time in proportion to the pods.
  std::function<Surroundings(const Member&)> surroundings = [](const Member&) { return Surroundings{}; };
};

/// How many more actions the cluster-wide limits allow right now.
struct Allowance {
  int disruptions = std::numeric_limits<int>::max();
  int evictions = std::numeric_limits<int>::max();
  int resizes = std::numeric_limits<int>::max();
};

/// What a plan may spend.
struct Budget {
  std::vector<const Pdb*> pdbs;  ///< All of the namespace.
  Allowance allowance;
  bool admission_works = true;  ///< Also true under `--use-admission-controller-status=false`.
  bool cache_fresh = true;      ///< While false, nothing shrinks or is disrupted.
};

}  // namespace snug
