#include <algorithm>
#include <set>

#include "cluster/cache/annotation.h"
#include "cluster/cache/decode.h"
#include "cluster/cache/fields.h"
#include "cluster/cache/records.h"

namespace snug {
namespace {

Runtime decode_runtime(Json container) {
  std::vector<std::string_view> words;
  for (const char* list : {"command", "args"}) {
    for (const Json word : container[list].items()) {
      words.push_back(word.text());
    }
  }
  std::vector<EnvVar> env;
  PerResource<bool> reads_limit;
  for (const Json variable : container["env"].items()) {
    env.push_back({.name = variable["name"].text(), .value = variable["value"].text()});
    const std::string_view field = variable["valueFrom"]["resourceFieldRef"]["resource"].text();
    reads_limit.cpu |= field == "limits.cpu";
    reads_limit.memory |= field == "limits.memory";
  }
  std::vector<std::string_view> env_sources;
  for (const Json source : container["envFrom"].items()) {
    env_sources.insert(env_sources.end(), {source["prefix"].text(), source["configMapRef"]["name"].text(),
                                           source["secretRef"]["name"].text()});
  }
  Runtime runtime = recognise_runtime(container["image"].text(), words, env, env_sources);
  runtime.reads_memory_limit |= reads_limit.memory;
  runtime.reads_cpu_limit = reads_limit.cpu;
  return runtime;
}

Duration decode_startup_allowance(Json probe) {
  if (!probe.present()) {
    return {};
  }
  const auto field = [&](const char* name, int usual) -> std::int64_t {
    constexpr int beyond_any_start = 1'000'000;
    const int given = decode_int(probe[name]).value_or(0);
    return given > 0 ? std::min(given, beyond_any_start) : usual;
  };
  return std::chrono::seconds(field("initialDelaySeconds", 0) +
                              field("failureThreshold", 3) * field("periodSeconds", 10));
}

using MemoryVolumes = std::map<std::string_view, Bytes>;

MemoryVolumes decode_memory_volumes(Json volumes) {
  MemoryVolumes sizes;
  for (const Json volume : volumes.items()) {
    if (volume["emptyDir"]["medium"].text() == "Memory") {
      const auto limit = decode_amount<Bytes>(volume["emptyDir"]["sizeLimit"]);
      sizes[volume["name"].text()] = limit > 0_B ? *limit : Bytes::max();
    }
  }
  return sizes;
}

/// A volume may be mounted at several paths.
Bytes mounted_size(Json container, const MemoryVolumes& volumes) {
  std::set<std::string_view> counted;
  Bytes size;
  for (const Json mount : container["volumeMounts"].items()) {
    if (const auto volume = volumes.find(mount["name"].text());
        volume != volumes.end() && counted.insert(volume->first).second) {
      size += volume->second;
    }
  }
  return size;
}

bool matches_a_kill(Json rule) {
  const Json codes = rule["exitCodes"];
  const bool listed = std::ranges::any_of(codes["values"].items(), [](Json code) { return code.integer() == 137; });
  return codes["operator"].text() == (listed ? "In" : "NotIn");
}

/// Every action that a rule can have restarts the container.
std::optional<bool> decode_restarts_after_kill(Json container) {
  const std::string_view policy = container["restartPolicy"].text();
  if (policy.empty()) {
    return std::nullopt;
  }
  return policy != "Never" || std::ranges::any_of(container["restartPolicyRules"].items(), matches_a_kill);
}

/// A request for hugepages always comes with an equal limit.
bool asks_for_hugepages(Json spec) {
  const auto asks = [](Json holder) {
    return std::ranges::any_of(holder["resources"]["limits"].members(), [](const auto& limit) {
      return limit.first.starts_with("hugepages-") && decode_amount<Bytes>(limit.second) > 0_B;
    });
  };
  return asks(spec) || std::ranges::any_of(spec["containers"].items(), asks) ||
         std::ranges::any_of(spec["initContainers"].items(), asks);
}

Container decode_container(Json json, ContainerKind kind, const MemoryVolumes& volumes) {
  Container container{.name = json["name"].string(), .kind = kind, .resources = decode_resources(json["resources"])};
  for (const Json policy : json["resizePolicy"].items()) {
    for_each_resource([&]<Unit U>(U) {
      container.restarts_on_resize.of<U>() |=
          policy["resourceName"].text() == name_of(U::resource) && policy["restartPolicy"].text() == "RestartContainer";
    });
  }
  container.has_claims = !json["resources"]["claims"].items().empty();
  container.restarts_after_kill = decode_restarts_after_kill(json);
  container.has_liveness_probe = json["livenessProbe"].present() || json["startupProbe"].present();
  container.has_readiness_probe = json["readinessProbe"].present();
  container.startup_allowance = decode_startup_allowance(json["startupProbe"]);
  container.memory_volumes = mounted_size(json, volumes);
  container.runtime = decode_runtime(json);
  return container;
}

std::vector<Container> decode_containers(Json spec) {
  const auto init = spec["initContainers"].items();
  const auto regular = spec["containers"].items();
  const MemoryVolumes volumes = decode_memory_volumes(spec["volumes"]);
  std::vector<Container> containers;
  containers.reserve(init.size() + regular.size());
  for (const Json json : init) {
    const bool sidecar = json["restartPolicy"].text() == "Always";
    containers.push_back(
        decode_container(json, sidecar ? ContainerKind::native_sidecar : ContainerKind::init, volumes));
  }
  for (const Json json : regular) {
    containers.push_back(decode_container(json, ContainerKind::regular, volumes));
  }
  return containers;
}

std::optional<Termination> decode_termination(Json json) {
  if (!json.present()) {
    return std::nullopt;
  }
  return Termination{.oom_killed = json["reason"].text() == "OOMKilled",
                     .exit_code = decode_int(json["exitCode"]).value_or(0),
                     .started = json["startedAt"].time().value_or(Time{}),
                     .finished = json["finishedAt"].time().value_or(Time{})};
}

ContainerStatus decode_container_status(Json json) {
  const Json state = json["state"];
  return {.in_force = json["resources"].present() ? std::optional(decode_resources(json["resources"])) : std::nullopt,
          .allocated = decode_amounts(json["allocatedResources"]),
          .restart_count = decode_int(json["restartCount"]).value_or(0),
          .ready = json["ready"].is_true(),
          .crash_looping = state["waiting"]["reason"].text() == "CrashLoopBackOff",
          .running_since = state["running"]["startedAt"].time(),
          .terminated = decode_termination(state["terminated"]),
          .last_termination = decode_termination(json["lastState"]["terminated"])};
}

/// Nearly every pod has these two. They open no node to it, as such a node also has the same taint with `NoSchedule`.
bool is_default_toleration(Json toleration) {
  const std::string_view key = toleration["key"].text();
  return toleration["tolerationSeconds"].present() &&
         (key == "node.kubernetes.io/not-ready" || key == "node.kubernetes.io/unreachable");
}

bool asks_for_more_than_room(Json container, bool host_network) {
  for (const char* side : {"requests", "limits"}) {
    for (const auto& [name, amount] : container["resources"][side].members()) {
      if (name != "cpu" && name != "memory") {
        return true;
      }
    }
  }
  return std::ranges::any_of(container["ports"].items(),
                             [&](Json port) { return host_network || port["hostPort"].integer() > 0; });
}

bool has_other_needs(Json spec) {
  const auto any_of = [&](const char* list, const auto& holds) {
    return std::ranges::any_of(spec[list].items(), holds);
  };
  const auto requires_of = [&](const char* kind) {
    return !spec["affinity"][kind]["requiredDuringSchedulingIgnoredDuringExecution"].items().empty();
  };
  const auto asks_for_more = [&](Json each) { return asks_for_more_than_room(each, spec["hostNetwork"].is_true()); };
  return requires_of("podAffinity") || requires_of("podAntiAffinity") || !spec["resourceClaims"].items().empty() ||
         any_of("containers", asks_for_more) || any_of("initContainers", asks_for_more) ||
         any_of("volumes",
                [](Json each) { return each["persistentVolumeClaim"].present() || each["ephemeral"].present(); }) ||
         any_of("topologySpreadConstraints",
                [](Json each) { return each["whenUnsatisfiable"].text() == "DoNotSchedule"; });
}

Placement decode_placement(Json spec) {
  Placement placement{.node_selector = decode_label_map(spec["nodeSelector"]),
                      .has_other_needs = has_other_needs(spec)};
  const Json required = spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
  for (const Json term : required["nodeSelectorTerms"].items()) {
    Selector& all = placement.affinity.emplace_back(decode_requirements(term["matchExpressions"]));
    std::ranges::move(decode_requirements(term["matchFields"]), std::back_inserter(all));
  }
  for (const Json json : spec["tolerations"].items()) {
    if (is_default_toleration(json)) {
      continue;
    }
    const bool any_value = json["operator"].text() == "Exists";
    placement.tolerations.push_back({.key = json["key"].string(),
                                     .value = any_value ? std::nullopt : std::optional(json["value"].string()),
                                     .effect = json["effect"].string()});
  }
  return placement;
}

std::optional<ResizeCondition> decode_resize_condition(Json json) {
  using enum ResizeCondition::Reason;
  static const ByName<ResizeCondition::Reason> reasons{{"", none}, {"Deferred", deferred}, {"Infeasible", infeasible}};
  if (json["status"].text() != "True") {
    return std::nullopt;
  }
  const auto known = reasons.find(json["reason"].text());
  return ResizeCondition{.reason = known == reasons.end() ? error : known->second,
                         .observed_generation = json["observedGeneration"].integer().value_or(0),
                         .since = json["lastTransitionTime"].time().value_or(Time{}),
                         .message = json["message"].string()};
}

Phase decode_phase(std::string_view name) {
  static const ByName<Phase> phases{
      {"Running", Phase::running}, {"Succeeded", Phase::succeeded}, {"Failed", Phase::failed}};
  const auto known = phases.find(name);
  return known == phases.end() ? Phase::pending : known->second;
}

/// The kubelet's message names the resource that ran low, and then each container that used more of it than it
/// requested. It is in the condition from when the eviction starts, and in the status once the pod has failed.
void read_eviction(Json json, Pod& pod) {
  const Json condition = find_condition(json, "DisruptionTarget");
  const bool by_kubelet = condition["reason"].text() == "TerminationByKubelet";
  const bool failed = json["status"]["reason"].text() == "Evicted";
  const std::string_view message = (by_kubelet ? condition : failed ? json["status"] : Json{})["message"].text();
  if (!message.starts_with("The node was low on resource: memory.")) {
    return;
  }
  for (Container& container : pod.containers) {
    if (message.find("Container " + container.name + " was using ") != std::string_view::npos) {
      container.status.evicted_at = condition["lastTransitionTime"].time().value_or(pod.ready_changed);
    }
  }
}

void read_status(Json json, Pod& pod) {
  const Json status = json["status"];
  pod.phase = decode_phase(status["phase"].text());
  pod.observed_generation = status["observedGeneration"].integer().value_or(0);
  pod.started = status["startTime"].time();
  const Json ready = find_condition(json, "Ready");
  pod.ready = ready["status"].text() == "True";
  pod.ready_changed = ready["lastTransitionTime"].time().value_or(pod.created);
  const Json scheduled = find_condition(json, "PodScheduled");
  if (scheduled["status"].text() == "False" && scheduled["reason"].text() == "Unschedulable") {
    pod.unschedulable_since = scheduled["lastTransitionTime"].time().value_or(pod.created);
  }
  pod.resize_pending = decode_resize_condition(find_condition(json, "PodResizePending"));
  pod.resize_in_progress = decode_resize_condition(find_condition(json, "PodResizeInProgress"));
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const Json entry : status[list].items()) {
      const auto container = std::ranges::find(pod.containers, entry["name"].text(), &Container::name);
      if (container != pod.containers.end()) {
        container->status = decode_container_status(entry);
      }
    }
  }
}

std::optional<Resources> decode_before_boost(Json text) {
  if (!text.present()) {
    return std::nullopt;
  }
  try {
    return decode_resources(JsonDocument(text.text()).root());
  } catch (const JsonError&) {
    return Resources{};  // Still boosted, though from what is unknown.
  }
}

/// Karpenter counts a duration from the pod's start, and protects a pod that has yet to start.
void read_protection(Json annotations, Pod& pod) {
  const std::string_view karpenter = annotations["karpenter.sh/do-not-disrupt"].text();
  const Duration lasts = decode_duration(karpenter).value_or(Duration{});
  const bool timed = lasts > Duration{};
  pod.do_not_disrupt = decode_switch(karpenter) == true || (timed && !pod.started) ||
                       decode_switch(annotations["cluster-autoscaler.kubernetes.io/safe-to-evict"].text()) == false;
  if (timed && pod.started) {
    pod.protected_until = *pod.started + lasts;
  }
}

void read_annotations(Json annotations, Pod& pod) {
  pod.admitted = annotations[annotation::observed_containers].present();
  // A pod's author can make these lists long.
  const auto sorted = [&](std::string_view key) {
    auto names = split_list(annotations[key].text());
    std::ranges::sort(names);
    return names;
  };
  const auto observed = sorted(annotation::observed_containers);
  const auto skipped = sorted(annotation::skip);
  const bool skips_all = decode_switch(annotations[annotation::skip].text()) == true;
  const auto lists = [](const auto& names, std::string_view name) { return std::ranges::binary_search(names, name); };
  for (Container& container : pod.containers) {
    container.unobserved =
        container.kind == ContainerKind::regular && !observed.empty() && !lists(observed, container.name);
    container.skipped = skips_all || lists(skipped, container.name);
    container.runtime.jvm |= annotations[annotation::runtime].text() == "jvm";
    container.before_boost = decode_before_boost(annotations[std::string(annotation::boost_prefix) + container.name]);
  }
  auto stored = decode_pod_record(annotations[state_annotation].text());
  pod.record = std::move(stored.record);
  pod.record_problem = std::move(stored.problem);
}

}  // namespace

Pod decode_pod(Json json) {
  const Json metadata = json["metadata"];
  const Json spec = json["spec"];
  Pod pod{.key = decode_key(json)};
  pod.uid = metadata["uid"].string();
  pod.resource_version = metadata["resourceVersion"].string();
  pod.generation = metadata["generation"].integer().value_or(0);
  pod.labels = decode_labels(metadata["labels"]);
  pod.owner = decode_controller(json);
  pod.created = metadata["creationTimestamp"].time().value_or(Time{});
  pod.deleting = metadata["deletionTimestamp"].present();

  pod.containers = decode_containers(spec);
  // They are ceilings for the containers, so a fraction of a byte rounds down.
  pod.pod_resources = {decode_amounts(spec["resources"]["requests"], Rounding::down),
                       decode_amounts(spec["resources"]["limits"], Rounding::down)};
  pod.overhead = decode_amounts(spec["overhead"]);
  pod.runtime_class = spec["runtimeClassName"].string();
  pod.priority_class = spec["priorityClassName"].string();
  pod.priority = decode_int(spec["priority"]).value_or(0);
  pod.preempts = spec["preemptionPolicy"].text() != "Never";
  pod.has_deadline = spec["activeDeadlineSeconds"].present();
  pod.restarts_containers = spec["restartPolicy"].text() != "Never";
  pod.windows = spec["os"]["name"].text() == "windows";
  pod.has_hugepages = asks_for_hugepages(spec);
  pod.placement = decode_placement(spec);
  pod.node = spec["nodeName"].string();

  read_annotations(metadata["annotations"], pod);
  read_status(json, pod);
  read_protection(metadata["annotations"], pod);
  read_eviction(json, pod);
  return pod;
}

}  // namespace snug
