#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/constraints.h"
#include "model/node.h"
#include "model/owner.h"
#include "model/pod.h"
#include "model/reason.h"
#include "model/usage.h"
#include "model/vpa.h"

namespace snug {

/// Requests to aim for, by container.
using Targets = ByName<Amounts>;

/// The VPA's held targets.
Targets targets_of(const Vpa& vpa);

/// Everything outside a pod and its VPA that bears on its size.
struct Surroundings {
  std::vector<LimitRule> limit_rules;
  std::vector<Quota> quotas;
  NodeRoom nodes;
  std::vector<Totals> declared_nodes;         ///< Larger nodes that a cluster autoscaler can add.
  std::vector<Hpa> hpas;                      ///< Those that scale the pod's owners now.
  const PodTemplate* pod_template = nullptr;  ///< Of the pod's nearest owner that has one.
  std::vector<const Pod*> pods;               ///< The workload's live pods, which may include this one.
  std::vector<const Pod*> leaving;            ///< Its pods that are being deleted, and still count against quota.
  int replicas = 1;
  int surge = 0;
};

/// One way in which the result differs from the target or from the limit ratio.
struct Cut {
  std::string container;  ///< Empty if it concerns the whole pod.
  std::optional<Resource> resource;
  Reason reason{};
  std::string detail;  ///< The figures behind it, for people.

  bool operator==(const Cut&) const = default;
};

struct Fit {
  Sizes sizes;  ///< Of every container, changed or not.
  std::vector<Cut> cuts;
};

/// The size of a pod that is being created, or of the one that would replace `pod`.
Fit fit_new(const Pod& pod, const Targets& targets, const Vpa& vpa, const Surroundings& surroundings, Time now);

/// Memory limits to reach or keep, by container, as far as the policy and the surroundings allow.
using LimitFloors = ByName<Bytes>;

/// The size that `pod` can take in place.
Fit fit_running(const Pod& pod, const Targets& targets, const Vpa& vpa, const Surroundings& surroundings,
                const PodMemory& memory, Time now, const LimitFloors& floors = {});

/// The sizes of a new pod with the VPA's start-up boost, which multiplies or adds to the CPU requests in `base`. A
/// boost ignores `maxAllowed`, but the pod can still be created and scheduled, and later be resized back.
Sizes with_boost(const Pod& pod, const Sizes& base, const Vpa& vpa, const Surroundings& surroundings,
                 std::optional<Millicores> most, Time now);

/// A native sidecar, or a container that was injected.
bool is_sidecar(const Container& container, const PodTemplate* pod_template);

/// Whether snug sets this container's resources.
bool is_sized(const Container& container, const Vpa& vpa, const PodTemplate* pod_template);

/// False for a container that is injected after snug's webhook has run, and so can be sized in place only.
bool admission_sees(const Container& container, const PodTemplate* pod_template);

/// Whether an HPA scales on this resource's utilisation, or lately did.
bool scaled_by_hpa(std::string_view container, Resource resource, const Vpa& vpa, const Surroundings& surroundings,
                   Time now);

/// The pod as the API server stores it on creation and on any resize, with LimitRange defaults filled in.
Pod with_defaults(Pod pod, const std::vector<LimitRule>& rules);

/// Why the API server would refuse this pod. If it exists, its present share of each quota counts as free.
std::optional<Cut> admission_refusal(const Pod& pod, const Surroundings& surroundings);

/// Whether a node that the pod may run on has the room free, or a declared node would.
bool has_room_for(const Pod& pod, const Surroundings& surroundings);

}  // namespace snug
