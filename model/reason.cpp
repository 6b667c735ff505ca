#include "model/reason.h"

#include <algorithm>
#include <array>
#include <cstddef>

namespace snug {
namespace {

constexpr auto reasons = std::to_array<ReasonText>({
    {Reason::min_allowed, "MinAllowed", "The target is below `minAllowed`.", "Lower `minAllowed`."},
    {Reason::max_allowed, "MaxAllowed", "The need is above `maxAllowed`.", "Raise `maxAllowed`."},
    {Reason::requests_only, "RequestsOnly", "Under `RequestsOnly` the limit stays, and the request cannot pass it.",
     "Raise the limit, or use `RequestsAndLimits`."},
    {Reason::hpa_conflict, "HPAConflict", "An HPA scales on this resource's utilisation.",
     "Give the HPA an `AverageValue` target, or leave the resource out of `controlledResources`."},
    {Reason::limit_range, "LimitRange", "A LimitRange bounds the size.", "Widen the LimitRange."},
    {Reason::quota, "Quota", "A ResourceQuota has no room for the growth.", "Raise the quota."},
    {Reason::node_size, "NodeSize", "No node that the pod may run on is large enough.",
     "Add larger nodes, or declare those that an autoscaler can add."},
    {Reason::pod_resources, "PodResources", "The pod's own `spec.resources` bounds its containers.",
     "Raise or remove `spec.resources`."},
    {Reason::qos_class, "QoSClass", "The resize would change the pod's QoS class.",
     "Give the template requests, or use a mode that recreates pods."},
    {Reason::memory_in_use, "MemoryInUse", "Recent usage would be too close to the lower memory limit.", ""},
    {Reason::usage_unknown, "UsageUnknown", "There is no fresh usage for the container, so it does not shrink.",
     "Check the usage source."},
    {Reason::runtime_memory, "RuntimeMemory", "A JVM or a Go program may commit more memory than it uses now.",
     "Set or lower `-Xmx`, or lower `GOMEMLIMIT`."},
    {Reason::startup_cpu, "StartupCPU", "A probed container starts with enough CPU to boot, and shrinks once Ready.",
     ""},
    {Reason::limit_range_defaults, "LimitRangeDefaults",
     "Any resize would give the pod a LimitRange default that is not safe for it.",
     "Restart the workload, with limits in its template."},
    {Reason::limit_exceeds_nodes, "LimitExceedsNodes", "The limit ratio gives a limit above every node's size.",
     "Bring the template's request closer to its limit, or use `RequestsOnly`."},
    {Reason::off_target, "OffTarget", "The request differs from the target, and the change is free.", ""},
    {Reason::following_load, "FollowingLoad", "The CPU request follows the load.", ""},
    {Reason::outside_bounds, "OutsideBounds", "A request is missing, or outside the recommended bounds.", ""},
    {Reason::drifted, "Drifted", "The pod is old enough, and far enough from the target.", ""},
    {Reason::quick_oom, "QuickOOM", "A container was OOM-killed soon after it started.", ""},
    {Reason::oom_killed, "OOMKilled", "A container was OOM-killed at its limit.", ""},
    {Reason::near_limit, "NearLimit", "Memory usage is above 95% of the limit, and rising.", ""},
    {Reason::raise_ineffective, "RaiseIneffective", "Kills go on after a raise that the node may not have applied.",
     ""},
    {Reason::harm_after_decrease, "HarmAfterDecrease", "A kill, a crash loop or lost readiness followed a decrease.",
     ""},
    {Reason::unschedulable, "Unschedulable", "No node has room for a pod that snug enlarged.",
     "Add nodes, or set `maxAllowed`."},
    {Reason::boost_ended, "BoostEnded", "The CPU start-up boost is over.", ""},
    {Reason::target_changed, "TargetChanged", "The target fell while the resize was waiting for room.", ""},
    {Reason::resize_deferred, "ResizeDeferred", "The pod's node has no room for the growth.",
     "Make room on the node, or use a mode that recreates pods."},
    {Reason::resize_infeasible, "ResizeInfeasible", "The pod's node can never hold this size.",
     "Set `maxAllowed`, or use a mode that recreates pods."},
    {Reason::resize_stuck, "ResizeStuck", "The kubelet did not take or finish the resize in time.",
     "Check the node's kubelet."},
    {Reason::limit_below_usage, "LimitBelowUsage", "The kubelet refused a memory limit below current usage.", ""},
    {Reason::state_recorded, "StateRecorded", "snug stores what it saw happen to the pod.", ""},
    {Reason::restart_under_way, "RestartUnderWay", "A restarting resize holds one disruption of the PDB.", ""},
    {Reason::restart_over, "RestartOver", "A restarting resize gives its disruption back to the PDB.", ""},
    {Reason::paused, "Paused", "`snug.vpa/pause` is set on the VPA, its namespace or snug's.",
     "Remove the annotation."},
    {Reason::boosted, "Boosted", "The CPU start-up boost is still on.", ""},
    {Reason::resize_under_way, "ResizeUnderWay", "The kubelet has not finished the last resize.", ""},
    {Reason::trial_under_way, "TrialUnderWay", "One pod goes first, to show that the resize restarts nothing.", ""},
    {Reason::cooling_down, "CoolingDown", "The pod was resized lately, so a decrease waits.", ""},
    {Reason::soaking, "Soaking", "Other pods' memory limits were lowered lately.", ""},
    {Reason::rollout, "Rollout", "The workload has pods of two revisions.", "Finish the rollout."},
    {Reason::floor, "Floor", "A recent raise, or harm after a decrease, holds the size for a day.", ""},
    {Reason::within_bounds, "WithinBounds", "The change needs a disruption, and is not yet worth one.", ""},
    {Reason::eviction_requirements, "EvictionRequirements", "The VPA's `evictionRequirements` are not met.",
     "Change `evictionRequirements`."},
    {Reason::min_replicas, "MinReplicas", "There are too few replicas for a disruption.",
     "Add replicas, or lower `minReplicas`."},
    {Reason::eviction_tolerance, "EvictionTolerance", "Too many of the workload's pods are down.", ""},
    {Reason::pdb_exhausted, "PDBExhausted", "The PDB allows no disruption now.",
     "If it lasts, add replicas or loosen the PDB."},
    {Reason::pdb_stale, "PDBStale", "The PDB's status is older than its spec.",
     "If it lasts, check the controller manager."},
    {Reason::pdb_overlap, "PDBOverlap", "More than one PDB selects the pod.", "Leave one PDB."},
    {Reason::pdb_sync_failed, "PDBSyncFailed", "Kubernetes cannot compute the PDB's status.",
     "See the PDB's conditions; with an owner that has no `/scale`, use a whole `minAvailable`."},
    {Reason::pdb_forbidden, "PDBForbidden", "snug may not write the PDB's status, so it cannot reserve a disruption.",
     "Grant `patch` on `poddisruptionbudgets/status`."},
    {Reason::rate_limited, "RateLimited", "A cluster-wide limit on disruptions or resizes is used up.", ""},
    {Reason::running_job, "RunningJob", "The pod belongs to a running Job.", ""},
    {Reason::do_not_disrupt, "DoNotDisrupt", "An annotation of Karpenter or the cluster autoscaler protects the pod.",
     "Remove the annotation."},
    {Reason::sidecar, "Sidecar", "Admission does not see this container, so it never causes a disruption.",
     "Give it the resize policy `NotRequired`."},
    {Reason::other_revision, "OtherRevision", "The pod's replacement would have another revision.",
     "Resume or finish the rollout."},
    {Reason::no_room, "NoRoom", "No node has room for the larger replacement.",
     "Add nodes, or declare those that an autoscaler can add."},
    {Reason::pinned_to_node, "PinnedToNode", "The pod can run only on a node that has no room for it.",
     "Make room on the node."},
    {Reason::admission_down, "AdmissionDown", "Admission is not shown to work, so a replacement would not be sized.",
     "Check the webhook and its certificate."},
    {Reason::replacement_unchanged, "ReplacementUnchanged",
     "A replacement arrived without the new size, so evictions have stopped.",
     "Check the webhook, and any other that sets resources."},
    {Reason::replacement_refused, "ReplacementRefused", "A LimitRange or a quota would refuse the replacement.",
     "Make the template fit them."},
    {Reason::cache_stale, "CacheStale", "snug's view of the cluster may be out of date.",
     "Check the connection to the API server."},
    {Reason::in_place_disabled, "InPlaceDisabled", "snug runs with `--in-place=false`.",
     "Remove the flag, or use a mode that recreates pods."},
    {Reason::resize_unsupported, "ResizeUnsupported", "The cluster, the node or the pod cannot be resized in place.",
     "Use a mode that recreates pods."},
    {Reason::limit_decrease_unsupported, "LimitDecreaseUnsupported",
     "Kubernetes 1.33 cannot lower a memory limit without a restart.", "Upgrade, or use a mode that recreates pods."},
    {Reason::limit_read_at_start, "LimitReadAtStart", "The process read its memory limit when it started.",
     "Give memory the resize policy `RestartContainer`, or use a mode that recreates pods."},
    {Reason::restarts_on_resize, "RestartsOnResize",
     "A container restarted on a resize, though its policy is `NotRequired`.",
     "Give the resource the resize policy `RestartContainer`."},
    {Reason::side_effects, "SideEffects",
     "The API server would also change something else, such as adding a LimitRange's default limit.",
     "Give the template its own limits, or remove the default."},
    {Reason::resize_refused, "ResizeRefused", "The API server refused the resize.", "See its message."},
    {Reason::api_error, "APIError", "A call to the API server failed, and will be tried again.",
     "If it lasts, see its message."},
    {Reason::leak_suspected, "LeakSuspected", "Kills have raised the container as far as one day allows.",
     "Fix the leak, or set `maxAllowed` to allow more."},
    {Reason::node_out_of_memory, "NodeOutOfMemory",
     "The node itself ran out of memory, so the kill says nothing about the limit.", ""},
    {Reason::state_unreadable, "StateUnreadable", "The `snug.vpa/state` annotation is corrupt, or from a newer snug.",
     "Remove the annotation, or upgrade snug."},
});

constexpr bool in_enum_order() {
  std::size_t index = 0;
  return std::ranges::all_of(reasons,
                             [&](const ReasonText& row) { return row.reason == static_cast<Reason>(index++); });
}
static_assert(in_enum_order(), "each Reason needs its row, at the same position");

}  // namespace

std::span<const ReasonText> all_reasons() { return reasons; }

const ReasonText& text_of(Reason reason) { return reasons.at(static_cast<std::size_t>(reason)); }

std::optional<Reason> parse_reason(std::string_view name) {
  const auto* row = std::ranges::find(reasons, name, &ReasonText::name);
  return row == reasons.end() ? std::nullopt : std::optional(row->reason);
}

}  // namespace snug
