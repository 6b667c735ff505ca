#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace snug {

struct OwnerKind {
  std::string_view group;
  std::string_view kind;
  std::string_view plural;
};

/// The owners that every cluster serves, each at version `v1`.
inline constexpr auto well_known_kinds = std::to_array<OwnerKind>({
    {"apps", "Deployment", "deployments"},
    {"apps", "ReplicaSet", "replicasets"},
    {"apps", "StatefulSet", "statefulsets"},
    {"apps", "DaemonSet", "daemonsets"},
    {"batch", "Job", "jobs"},
    {"batch", "CronJob", "cronjobs"},
    {"", "ReplicationController", "replicationcontrollers"},
});

constexpr bool is_well_known(std::string_view group, std::string_view kind) {
  return std::ranges::any_of(well_known_kinds,
                             [&](const OwnerKind& known) { return known.group == group && known.kind == kind; });
}

/// The custom kinds whose spec snug knows: their replicas, and the pods that a rollout adds to them.
constexpr bool is_rolling_kind(std::string_view group, std::string_view kind) {
  return (group == "argoproj.io" && kind == "Rollout") || (group == "apps.kruise.io" && kind == "CloneSet");
}

}  // namespace snug
