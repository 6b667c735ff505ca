#pragma once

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
};

/// A view of one VPA and its pods. It owns nothing.
struct Workload {
  const Vpa* vpa = nullptr;
  std::vector<Member> members;  ///< In a stable order. Pods that are being deleted belong here too.
  std::vector<Hpa> hpas;        ///< Those that scale any of the owners now.
  bool paused = false;          ///< By its namespace or by snug's own; the VPA's own pause is read from `vpa`.
  /// Asked at most once a plan for each pod, and only for pods that may change.
  std::function<Surroundings(const Member&)> surroundings;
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
