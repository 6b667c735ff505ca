#include <charconv>

#include "cluster/cache/decode.h"
#include "cluster/cache/fields.h"

namespace snug {
namespace {

/// From `v1.34.3-eks-1`.
int minor_version(std::string_view version) {
  int minor = 0;
  version.remove_prefix(version.find('.') + 1);
  std::from_chars(version.begin(), version.end(), minor);
  return minor;
}

/// A quota may bound a request under two names; the one with less room left binds.
template <Unit U>
void read_quota_entry(Json quota, const std::string& name, std::optional<U>& hard, std::optional<U>& used) {
  const auto entry_hard = decode_amount<U>(quota["spec"]["hard"][name], Rounding::down);
  const auto entry_used = decode_amount<U>(quota["status"]["used"][name]);
  if (entry_hard && (!hard || *entry_hard < *hard)) {
    hard = entry_hard;
    used = entry_used;
  }
}

}  // namespace

Node decode_node(Json json) {
  const Json status = json["status"];
  Node node{.name = json["metadata"]["name"].string(), .labels = decode_labels(json["metadata"]["labels"])};
  for (const Json taint : json["spec"]["taints"].items()) {
    node.taints.push_back(
        {.key = taint["key"].string(), .value = taint["value"].string(), .effect = taint["effect"].string()});
  }
  node.schedulable = condition_holds(json, "Ready") && !json["spec"]["unschedulable"].is_true();
  node.windows = status["nodeInfo"]["operatingSystem"].text() == "windows";
  node.kubelet_minor = minor_version(status["nodeInfo"]["kubeletVersion"].text());
  node.memory_pressure = condition_holds(json, "MemoryPressure");
  if (node.memory_pressure) {
    node.memory_pressure_at = find_condition(json, "MemoryPressure")["lastHeartbeatTime"].time();
  }
  const Amounts allocatable = decode_amounts(status["allocatable"], Rounding::down);
  node.allocatable = {.cpu = allocatable.cpu.value_or(0_m), .memory = allocatable.memory.value_or(0_B)};
  if (const auto pods = decode_amount<Bytes>(status["allocatable"]["pods"])) {
    node.most_pods = static_cast<int>(std::min<std::int64_t>(pods->count(), node.most_pods));
  }
  return node;
}

std::vector<LimitRangeItem> decode_limit_range(Json limit_range) {
  std::vector<LimitRangeItem> rules;
  for (const Json item : limit_range["spec"]["limits"].items()) {
    const std::string_view type = item["type"].text();
    if (type != "Pod" && type != "Container") {
      continue;
    }
    LimitRangeItem& rule = rules.emplace_back(LimitRangeItem{
        .whole_pod = type == "Pod",
        .min = decode_amounts(item["min"]),
        .max = decode_amounts(item["max"], Rounding::down),
        .defaults = {.requests = decode_amounts(item["defaultRequest"]), .limits = decode_amounts(item["default"])}});
    for_each_resource([&]<Unit U>(U) {
      if (const auto ratio = decode_quantity(item["maxLimitRequestRatio"][name_of(U::resource)])) {
        rule.max_ratio_milli.of<U>() = ratio->milli(Rounding::down);
      }
    });
  }
  return rules;
}

Quota decode_quota(Json json) {
  Quota quota{.name = json["metadata"]["name"].string(),
              .scopes = decode_requirements(json["spec"]["scopeSelector"]["matchExpressions"], "scopeName")};
  for (std::string& scope : decode_strings(json["spec"]["scopes"])) {
    quota.scopes.push_back({.key = std::move(scope), .op = Requirement::Operator::exists});
  }
  for_each_resource([&]<Unit U>(U) {
    const std::string resource(name_of(U::resource));
    read_quota_entry(json, resource, quota.hard.requests.of<U>(), quota.used.requests.of<U>());
    read_quota_entry(json, "requests." + resource, quota.hard.requests.of<U>(), quota.used.requests.of<U>());
    read_quota_entry(json, "limits." + resource, quota.hard.limits.of<U>(), quota.used.limits.of<U>());
  });
  return quota;
}

Pdb decode_pdb(Json json) {
  const Json status = json["status"];
  Pdb pdb{.key = decode_key(json),
          .resource_version = json["metadata"]["resourceVersion"].string(),
          .selector = decode_label_selector(json["spec"]["selector"]),
          .status_current = status["observedGeneration"].integer() >= json["metadata"]["generation"].integer(),
          .sync_failed = find_condition(json, "DisruptionAllowed")["reason"].text() == "SyncFailed",
          .disruptions_allowed = decode_int(status["disruptionsAllowed"]).value_or(0),
          .current_healthy = decode_int(status["currentHealthy"]).value_or(0),
          .desired_healthy = decode_int(status["desiredHealthy"]).value_or(0),
          .always_allows_unready = json["spec"]["unhealthyPodEvictionPolicy"].text() == "AlwaysAllow"};
  for (const auto& [pod, since] : status["disruptedPods"].members()) {
    pdb.disrupted_pods.emplace(pod, since.time().value_or(Time{}));
  }
  return pdb;
}

Namespace decode_namespace(Json ns) {
  return {.labels = decode_labels(ns["metadata"]["labels"]), .paused_until = decode_pause(ns)};
}

Hpa decode_hpa(Json json) {
  const std::optional<OwnerRef> owner = decode_controller(json);
  Hpa hpa{
      .name = json["metadata"]["name"].string(),
      .target_ref = decode_target(json["spec"]["scaleTargetRef"]),
      .max_replicas = decode_int(json["spec"]["maxReplicas"]).value_or(0),
      .keda = (owner && owner->group == "keda.sh") || json["metadata"]["labels"]["scaledobject.keda.sh/name"].present(),
      .min_replicas = decode_int(json["spec"]["minReplicas"]).value_or(1),
      .current_replicas = decode_int(json["status"]["currentReplicas"]).value_or(0),
      .desired_replicas = decode_int(json["status"]["desiredReplicas"]).value_or(0)};
  for (const Json condition : json["status"]["conditions"].items()) {
    if (condition["type"].text() == "ScalingActive") {
      hpa.scaling_active = condition["status"].text() == "True";
    }
  }
  for (const Json metric : json["spec"]["metrics"].items()) {
    const Json source = metric[metric["type"].text() == "ContainerResource" ? "containerResource" : "resource"];
    for_each_resource([&]<Unit U>(U) {
      if (source["name"].text() == name_of(U::resource) && source["target"]["averageUtilization"].present()) {
        const int percent = std::max(decode_int(source["target"]["averageUtilization"]).value_or(1), 1);
        int& lowest = hpa.utilisation[source["container"].string()].of<U>();
        lowest = lowest > 0 ? std::min(lowest, percent) : percent;
      }
    });
  }
  return hpa;
}

}  // namespace snug
