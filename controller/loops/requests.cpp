#include "controller/loops/requests.h"

#include <nlohmann/json.hpp>

#include "cluster/cache/annotation.h"
#include "cluster/cache/records.h"
#include "model/quantity.h"
#include "platform/json/quote.h"
#include "platform/json/time_text.h"

namespace snug {
namespace {

using nlohmann::json;

std::string vpa_path(const Vpa& vpa, std::string_view subresource = {}) {
  return kube::path_of("autoscaling.k8s.io/v1", vpa.key.ns, "verticalpodautoscalers", vpa.key.name, subresource);
}

std::string pod_path(const Key& pod, std::string_view subresource = {}) {
  return kube::path_of("v1", pod.ns, "pods", pod.name, subresource);
}

kube::Request patch_at(const std::string& resource_version, std::string path, json changes,
                       kube::Patch kind = kube::Patch::merge) {
  changes["metadata"]["resourceVersion"] = resource_version;
  return kube::patch(std::move(path), kind, json_text(changes));
}

json encode(const Amounts& amounts) {
  json list = json::object();
  for_each_resource([&]<Unit U>(U) {
    if (const auto amount = amounts.of<U>()) {
      list[name_of(U::resource)] = to_string(*amount);
    }
  });
  return list;
}

json encode(const std::vector<Condition>& conditions) {
  json list = json::array();
  for (const Condition& condition : conditions) {
    json& item = list.emplace_back();
    item["type"] = condition.type;
    item["status"] = condition.status;
    item["lastTransitionTime"] = to_rfc3339(condition.changed);
    if (!condition.reason.empty()) {
      item["reason"] = condition.reason;
    }
    if (!condition.message.empty()) {
      item["message"] = condition.message;
    }
  }
  return list;
}

kube::Request resize(const Call& call, const Pod& pod) {
  json changes;
  for (const auto& [name, resources] : call.sizes) {
    const Container* container = find_container(pod, name);
    const bool regular = !container || container->kind == ContainerKind::regular;
    json& entry = changes["spec"][regular ? "containers" : "initContainers"].emplace_back();
    entry["name"] = name;
    entry["resources"] = {{"requests", encode(resources.requests)}, {"limits", encode(resources.limits)}};
  }
  // A strategic merge may reorder a list that it is not given the order of, and a resize must not.
  for (const Container& container : pod.containers) {
    const std::string list = container.kind == ContainerKind::regular ? "containers" : "initContainers";
    if (changes["spec"].contains(list)) {
      changes["spec"]["$setElementOrder/" + list].push_back({{"name", container.name}});
    }
  }
  return patch_at(call.resource_version, pod_path(call.pod, "resize"), std::move(changes), kube::Patch::strategic);
}

kube::Request annotate(const Call& call) {
  json changes;
  json& annotations = changes["metadata"]["annotations"];
  annotations[state_annotation] = encode(call.record);
  if (call.record.resize) {
    annotations[annotation::in_place_updated] = "true";
  }
  for (const std::string& container : call.unboosted) {
    annotations[std::string(annotation::boost_prefix) + container] = nullptr;
  }
  return patch_at(call.resource_version, pod_path(call.pod), std::move(changes));
}

kube::Request update_pdb(const Call& call) {
  const PdbEntry& entry = call.pdb_entry;
  json changes;
  changes["status"]["disruptionsAllowed"] = entry.disruptions_allowed;
  changes["status"]["disruptedPods"][call.pod.name] = entry.stamp ? json(to_rfc3339(*entry.stamp)) : json();
  return patch_at(entry.resource_version,
                  kube::path_of("policy/v1", entry.pdb.ns, "poddisruptionbudgets", entry.pdb.name, "status"),
                  std::move(changes));
}

kube::Request evict(const Call& call) {
  json eviction{{"apiVersion", "policy/v1"}, {"kind", "Eviction"}};
  eviction["metadata"] = {{"namespace", call.pod.ns}, {"name", call.pod.name}};
  eviction["deleteOptions"]["preconditions"]["uid"] = call.uid;
  return kube::post(pod_path(call.pod, "eviction"), json_text(eviction));
}

}  // namespace

kube::Request write_conditions(const Vpa& vpa, const std::vector<Condition>& conditions) {
  json changes;
  changes["status"]["conditions"] = encode(conditions);
  return patch_at(vpa.resource_version, vpa_path(vpa, "status"), std::move(changes));
}

kube::Request write_recommendation(const Vpa& vpa, const Recommendation& recommendation,
                                   const std::vector<Condition>& conditions) {
  json changes;
  json& status = changes["status"];
  status["observedGeneration"] = vpa.generation;
  status["conditions"] = encode(conditions);
  json& containers = status["recommendation"]["containerRecommendations"];
  for (const auto& [name, sizes] : recommendation) {
    containers.push_back({{"containerName", name},
                          {"target", encode(sizes.target)},
                          {"lowerBound", encode(sizes.lower_bound)},
                          {"upperBound", encode(sizes.upper_bound)},
                          {"uncappedTarget", encode(sizes.uncapped_target)}});
  }
  return patch_at(vpa.resource_version, vpa_path(vpa, "status"), std::move(changes));
}

kube::Request write_annotations(const Vpa& vpa, const Annotations& annotations) {
  json changes;
  for (const auto& [key, value] : annotations) {
    changes["metadata"]["annotations"][key] = value ? json(*value) : json();
  }
  return patch_at(vpa.resource_version, vpa_path(vpa), std::move(changes));
}

kube::Request request_for(const Call& call, const Pod& pod) {
  kube::Request request;
  switch (call.kind) {
    case Call::Kind::resize:
      request = resize(call, pod);
      break;
    case Call::Kind::annotate:
      request = annotate(call);
      break;
    case Call::Kind::update_pdb:
      request = update_pdb(call);
      break;
    case Call::Kind::evict:
      request = evict(call);
      break;
  }
  request.dry_run = call.dry_run;
  return request;
}

Reply::Status status_of(const kube::Reply& reply) {
  using enum Reply::Status;
  switch (reply.status) {
    case 400:
    case 422:
      return invalid;
    case 403:
      return reply.has_cause("NodeCapacity") ? node_capacity : forbidden;
    case 404:
    case 405:
      return not_found;
    case 409:
      return conflict;
    case 429:
      return throttled;
    default:
      return reply.ok() ? ok : unavailable;
  }
}

}  // namespace snug
