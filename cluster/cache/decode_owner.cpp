#include <fmt/format.h>
#include <zlib.h>

#include <charconv>

#include "cluster/cache/decode.h"
#include "cluster/cache/fields.h"
#include "cluster/cache/kinds.h"

namespace snug {
namespace {

/// Records store the fingerprint, so it must be the same in every release and on every machine.
std::string fingerprint(Json pod_template) {
  const std::string text = pod_template.dump();
  return fmt::format("{:08x}", crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()));
}

std::optional<PodTemplate> decode_template(Json json) {
  if (json["spec"]["containers"].items().empty()) {
    return std::nullopt;
  }
  PodTemplate pod_template{.fingerprint = fingerprint(json),
                           .priority_class = json["spec"]["priorityClassName"].string(),
                           .has_deadline = json["spec"]["activeDeadlineSeconds"].present()};
  for (const Json container : json["spec"]["initContainers"].items()) {
    if (container["restartPolicy"].text() != "Always") {
      pod_template.init_containers.push_back(container["name"].string());
    }
  }
  for (const char* list : {"initContainers", "containers"}) {
    for (const Json container : json["spec"][list].items()) {
      pod_template.containers.emplace(container["name"].text(), decode_resources(container["resources"]));
    }
  }
  return pod_template;
}

/// `maxSurge` is a count, or a percentage of the replicas that rounds up. `percent` stands where it is missing.
int decode_max_surge(Json max_surge, int replicas, int percent = 0) {
  const std::string_view text = max_surge.text();
  std::from_chars(text.begin(), text.end(), percent);
  const auto share = (std::int64_t{replicas} * percent + 99) / 100;
  return decode_int(max_surge).value_or(static_cast<int>(std::clamp<std::int64_t>(share, 0, replicas)));
}

/// An Argo Rollout that switches traffic between its revisions runs both at full size, whatever `maxSurge` says.
/// An OpenKruise CloneSet has no `rollingUpdate` around that field.
int decode_surge(Json spec, int replicas) {
  const Json strategy = spec["strategy"].present() ? spec["strategy"] : spec["updateStrategy"];
  const Json canary = strategy["canary"];
  if (strategy["blueGreen"].is_object() || canary["trafficRouting"].is_object()) {
    return replicas;
  }
  if (canary.is_object()) {
    return decode_max_surge(canary["maxSurge"], replicas, 25);
  }
  return decode_max_surge((strategy["maxSurge"].present() ? strategy : strategy["rollingUpdate"])["maxSurge"],
                          replicas);
}

bool holds_back_template(Json object) {
  const Json strategy = object["spec"]["updateStrategy"];
  const auto observed = object["status"]["observedGeneration"].integer();
  return object["spec"]["paused"].is_true() || strategy["type"].text() == "OnDelete" ||
         strategy["rollingUpdate"]["partition"].integer().value_or(0) > 0 ||
         (observed && observed < object["metadata"]["generation"].integer());
}

std::optional<int> decode_replicas(Json object, const OwnerRef& self) {
  if (!is_well_known(self.group, self.kind) && !is_rolling_kind(self.group, self.kind)) {
    return std::nullopt;  // Only `/scale` knows where another custom resource keeps the count.
  }
  if (self.kind == "DaemonSet") {
    return decode_int(object["status"]["desiredNumberScheduled"]);
  }
  return decode_int(object["spec"][self.kind == "Job" ? "parallelism" : "replicas"]);
}

std::optional<Selector> decode_selector(Json spec, Json pod_template, const OwnerRef& self) {
  Selector selector = decode_label_selector(spec["selector"]).value_or(Selector{});
  if (selector.empty()) {
    selector = decode_label_map(self.kind == "CronJob" ? pod_template["metadata"]["labels"] : spec["selector"]);
  }
  return selector.empty() ? std::nullopt : std::optional(std::move(selector));
}

}  // namespace

Owner decode_owner(Json object, std::string group, std::string kind) {
  const Json spec = object["spec"];
  Owner owner{.self = {.group = std::move(group), .kind = std::move(kind), .name = object["metadata"]["name"].string()},
              .owner = decode_controller(object)};
  const Json pod_template = owner.self.kind == "CronJob" ? spec["jobTemplate"]["spec"]["template"] : spec["template"];
  owner.replicas = decode_replicas(object, owner.self);
  owner.surge = decode_surge(spec, std::max(owner.replicas.value_or(decode_int(spec["replicas"]).value_or(1)), 0));
  if (owner.self.kind == "CronJob" && !spec["suspend"].is_true()) {
    owner.next_run = decode_int(spec["jobTemplate"]["spec"]["parallelism"]).value_or(1);
  }
  // A Deployment has many old ReplicaSets. A rollback gives it the template of the one that it wakes.
  const bool of_deployment = owner.self.kind == "ReplicaSet" && owner.owner && owner.owner->kind == "Deployment";
  if (!of_deployment || owner.replicas != 0 || object["status"]["replicas"].integer() != 0) {
    owner.pod_template = decode_template(pod_template);
  }
  if (owner.self.kind != "ReplicaSet" || !owner.owner) {
    owner.selector = decode_selector(spec, pod_template, owner.self);
  }
  if (!of_deployment) {
    owner.uid = object["metadata"]["uid"].string();
    owner.labels = decode_labels(object["metadata"]["labels"]);
  }
  owner.deleting = object["metadata"]["deletionTimestamp"].present();
  owner.update_revision = object["status"]["updateRevision"].string();
  owner.holds_back_template = holds_back_template(object);
  owner.finished =
      owner.self.kind == "Job" && (condition_holds(object, "Complete") || condition_holds(object, "Failed"));
  const Json failure = find_condition(object, "ReplicaFailure");
  if (const auto at = failure["lastTransitionTime"].time(); at && failure["status"].text() == "True" &&
                                                            failure["reason"].text() == "FailedCreate" &&
                                                            owner.self.kind != "Deployment") {
    owner.failed_create = {*at, failure["message"].string()};
  }
  return owner;
}

}  // namespace snug
