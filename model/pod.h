#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/node.h"
#include "model/object.h"
#include "model/pod_record.h"
#include "model/resources.h"
#include "model/runtime.h"
#include "model/selector.h"

namespace snug {

struct Termination {
  bool oom_killed = false;
  int exit_code = 0;
  Time started;
  Time finished;

  bool operator==(const Termination&) const = default;
};

struct ContainerStatus {
  std::optional<Resources> in_force;  ///< Missing on a running container if its kubelet cannot resize.
  Amounts allocated;
  int restart_count = 0;
  bool ready = false;
  bool crash_looping = false;
  std::optional<Time> running_since;
  std::optional<Termination> terminated;
  std::optional<Termination> last_termination;
  std::optional<Time> evicted_at;  ///< For memory pressure, while this container used more than it requested.
};

enum class ContainerKind : std::uint8_t { regular, init, native_sidecar };

struct Container {
  std::string name;
  ContainerKind kind = ContainerKind::regular;
  Resources resources;
  bool has_claims = false;  ///< `resources.claims`.
  PerResource<bool> restarts_on_resize;
  std::optional<bool> restarts_after_kill;  ///< By its own `restartPolicy` and rules, which override the pod's.
  bool has_liveness_probe = false;          ///< Or a start-up probe: either kills a container that boots too slowly.
  bool has_readiness_probe = false;
  bool skipped = false;     ///< By `snug.vpa/skip`.
  bool unobserved = false;  ///< Missing from the pod's `vpaObservedContainers`, where it has one.
  /// From `vpaCpuStartupBoost/<name>`: the resources before a boost that is still on.
  std::optional<Resources> before_boost;
  Duration startup_allowance{};  ///< How long its start-up probe lets it take.
  Bytes memory_volumes;  ///< The `sizeLimit`s of the memory-backed volumes that it mounts; `max()` if one has none.
  Runtime runtime;
  ContainerStatus status;
};

/// `PodResizePending` or `PodResizeInProgress`.
struct ResizeCondition {
  enum class Reason : std::uint8_t { none, deferred, infeasible, error };

  Reason reason = Reason::none;
  std::int64_t observed_generation = 0;  ///< Zero before Kubernetes 1.34.
  Time since;
  std::string message;
};

enum class Phase : std::uint8_t { pending, running, succeeded, failed };

struct Pod {
  Key key;
  std::string uid;
  std::string resource_version;
  std::int64_t generation = 0;
  Labels labels;
  std::optional<OwnerRef> owner;  ///< The controlling one.
  Time created;
  bool deleting = false;
  bool do_not_disrupt = false;  ///< By Karpenter's or the cluster autoscaler's annotation.
  Time protected_until;         ///< Where Karpenter's annotation is a duration.
  bool admitted = false;        ///< It has `vpaObservedContainers`, so a VPA webhook saw it.
  PodRecord record;
  std::string record_problem;  ///< Why the stored record could not be read; it is then left as it is.

  std::vector<Container> containers;  ///< Init containers first, each group in spec order.
  Resources pod_resources;            ///< `spec.resources`.
  Amounts overhead;
  std::string runtime_class;
  std::string priority_class;
  std::int32_t priority = 0;
  bool preempts = true;             ///< False under `preemptionPolicy: Never`.
  bool has_deadline = false;        ///< `activeDeadlineSeconds`, which quota scopes look at.
  bool restarts_containers = true;  ///< False under `restartPolicy: Never`.
  bool windows = false;
  bool has_hugepages = false;
  Placement placement;
  std::string node;

  Phase phase = Phase::pending;
  std::int64_t observed_generation = 0;  ///< Zero before Kubernetes 1.34.
  std::optional<Time> started;
  bool ready = false;
  Time ready_changed;
  std::optional<Time> unschedulable_since;
  std::optional<ResizeCondition> resize_pending;
  std::optional<ResizeCondition> resize_in_progress;
};

/// A hash of a pod's UID.
using PodId = std::size_t;

PodId id_of(const Pod& pod);

const Container* find_container(const Pod& pod, std::string_view name);

/// Neither finished nor being deleted.
bool is_live(const Pod& pod);

bool is_owned_by(const Pod& pod, std::string_view group, std::string_view kind);

/// Of any API group, such as OpenKruise's.
bool is_of_daemon_set(const Pod& pod);

/// Whether the kubelet starts the container again once it has been killed.
bool is_restarted(const Pod& pod, const Container& container);

/// How long a container counts as starting after readiness, which without a probe comes at once.
inline constexpr Duration warm_up_time = std::chrono::minutes(3);

/// Whether the container was still starting at that time.
bool is_starting(const Pod& pod, const Container& container, Time at);

/// What the kubelet reports as in force, else the spec.
const Resources& resources_in_force(const Container& container);

/// The spec of every container.
Sizes sizes_of(const Pod& pod);

/// The pod with `sizes` in its spec; containers that `sizes` does not name keep theirs.
Pod with_sizes(Pod pod, const Sizes& sizes);

/// The revision label that the pod's controller gave it, or nothing.
std::string_view revision_of(const Pod& pod);

enum class Qos : std::uint8_t { best_effort, burstable, guaranteed };

Qos qos_of(const Pod& pod);

/// The spec's whole-pod requests and limits, with sidecars, init containers and overhead.
Totals total_requests(const Pod& pod);
Totals total_limits(const Pod& pod);

/// What the scheduler charges the node, which during a resize is the larger of old and new.
Totals scheduled_requests(const Pod& pod);

}  // namespace snug
