#include "cluster/cache/annotation.h"
#include "cluster/cache/decode.h"
#include "cluster/cache/enrolled.h"
#include "cluster/cache/fields.h"
#include "cluster/cache/following.h"
#include "cluster/cache/records.h"
#include "cluster/cache/vpa_validation.h"
#include "model/turned_on.h"
#include "platform/json/time_text.h"

namespace snug {
namespace {

std::optional<Duration> decode_seconds(Json value) {
  const auto seconds = decode_int(value);
  return seconds ? std::optional<Duration>(std::chrono::seconds(*seconds)) : std::nullopt;
}

PerResource<bool> decode_resource_names(Json names) {
  PerResource<bool> named;
  for (const Json name : names.items()) {
    for_each_resource([&]<Unit U>(U) { named.of<U>() |= name.text() == name_of(U::resource); });
  }
  return named;
}

/// Zero means no bound.
Amounts decode_bound(Json list, Rounding rounding) {
  Amounts bound = decode_amounts(list, rounding);
  for_each_resource([&]<Unit U>(U zero) {
    if (bound.of<U>() <= zero) {
      bound.of<U>().reset();
    }
  });
  return bound;
}

std::optional<StartupBoost> decode_boost(Json boost) {
  const Json cpu = boost["cpu"];
  if (!cpu.present()) {
    return std::nullopt;
  }
  return StartupBoost{.factor = cpu["factor"].integer().value_or(1),
                      .extra = decode_amount<Millicores>(cpu["quantity"]).value_or(0_m),
                      .duration = decode_seconds(cpu["durationSeconds"]).value_or(Duration{})};
}

ContainerPolicy decode_policy(Json json) {
  ContainerPolicy policy{.container = json["containerName"].string(),
                         .off = json["mode"].text() == "Off",
                         .min_allowed = decode_bound(json["minAllowed"], Rounding::up),
                         .max_allowed = decode_bound(json["maxAllowed"], Rounding::down),
                         .requests_only = json["controlledValues"].text() == "RequestsOnly",
                         .oom_min_bump = decode_amount<Bytes>(json["oomMinBumpUp"]),
                         .memory_interval = decode_seconds(json["memoryAggregationIntervalSeconds"]),
                         .memory_interval_count = json["memoryAggregationIntervalCount"].integer(),
                         .boost = decode_boost(json["startupBoost"])};
  if (json["controlledResources"].present()) {
    policy.controlled = decode_resource_names(json["controlledResources"]);
  }
  if (const auto ratio = decode_quantity(json["oomBumpUpRatio"])) {
    policy.oom_bump_ratio = static_cast<double>(ratio->milli(Rounding::up)) / 1000;
  }
  return policy;
}

void read_spec(Json spec, Vpa& vpa) {
  vpa.target_ref = decode_target(spec["targetRef"]);
  for (const Json recommender : spec["recommenders"].items()) {
    vpa.recommender = recommender["name"].string();
  }
  const Json update = spec["updatePolicy"];
  vpa.mode = parse_update_mode(update["updateMode"].text()).value_or(UpdateMode::recreate);
  vpa.min_replicas = decode_int(update["minReplicas"]);
  vpa.evict_after_oom = decode_seconds(update["evictAfterOOMSeconds"]);
  for (const Json requirement : update["evictionRequirements"].items()) {
    vpa.eviction_requirements.push_back(
        {.resources = decode_resource_names(requirement["resources"]),
         .target_higher = requirement["changeRequirement"].text() == "TargetHigherThanRequests"});
  }
  for (const Json policy : spec["resourcePolicy"]["containerPolicies"].items()) {
    vpa.policies.push_back(decode_policy(policy));
  }
  vpa.boost = decode_boost(spec["startupBoost"]);
}

void read_annotations(Json annotations, Vpa& vpa) {
  constexpr std::string_view prefix = "vpa-post-processor.kubernetes.io/";
  constexpr std::string_view suffix = "_integerCPU";
  for (const auto& [key, value] : annotations.members()) {
    if (key.starts_with(prefix) && key.ends_with(suffix) && value.text() == "true") {
      vpa.integer_cpu.emplace_back(key.substr(prefix.size(), key.size() - prefix.size() - suffix.size()));
    }
  }
  vpa.algorithm = parse_algorithm(annotations[annotation::algorithm].text());
  vpa.limits = parse_limit_rules(annotations[annotation::limits].text()).value_or(LimitRules{});
  vpa.min_history = decode_duration(annotations[annotation::min_history].text());
  const std::string_view restore = annotations[annotation::restore].text();
  // As with a pause, whoever wrote a value that cannot be read wanted the safe side.
  vpa.restoring = !restore.empty() && decode_switch(restore).value_or(true);
  vpa.observed = decode_observed(annotations[annotation::observed].text());
  vpa.following = decode_following(annotations[annotation::following].text());
  auto stored = decode_workload_record(annotations[state_annotation].text());
  vpa.record = std::move(stored.record);
  vpa.record_problem = std::move(stored.problem);
  vpa.lacks = {.observed = !annotations[annotation::observed].present(),
               .record = !annotations[state_annotation].present()};
}

void read_status(Json status, Vpa& vpa) {
  vpa.observed_generation = status["observedGeneration"].integer().value_or(0);
  for (const Json json : status["recommendation"]["containerRecommendations"].items()) {
    vpa.recommendation.emplace(json["containerName"].text(),
                               ContainerRecommendation{.target = decode_amounts(json["target"]),
                                                       .lower_bound = decode_amounts(json["lowerBound"]),
                                                       .upper_bound = decode_amounts(json["upperBound"]),
                                                       .uncapped_target = decode_amounts(json["uncappedTarget"])});
  }
}

/// The server names a field's manager after the program that wrote it.
void read_managers(Json managed_fields, Vpa& vpa) {
  for (const Json entry : managed_fields.items()) {
    if (entry["fieldsV1"]["f:status"]["f:recommendation"]["f:containerRecommendations"].present()) {
      const std::string_view manager = entry["manager"].text();
      vpa.snug_wrote |= manager == "snug";
      if (manager == "recommender" || manager == "vpa-recommender") {
        vpa.upstream_wrote = entry["time"].time();
      }
    }
  }
}

std::string_view or_default_name(std::string_view recommender) { return recommender.empty() ? "default" : recommender; }

}  // namespace

std::optional<Time> decode_pause(Json object) {
  const Json pause = object["metadata"]["annotations"][annotation::pause];
  if (pause.text().empty() || decode_switch(pause.text()) == false) {
    return std::nullopt;
  }
  return pause.time().value_or(Time::max());
}

Vpa decode_vpa(Json json) {
  const Json metadata = json["metadata"];
  Vpa vpa{.key = decode_key(json),
          .uid = metadata["uid"].string(),
          .resource_version = metadata["resourceVersion"].string(),
          .generation = metadata["generation"].integer().value_or(0),
          .created = metadata["creationTimestamp"].time().value_or(Time{}),
          .enrolled = decode_enrolled(json),
          .paused_until = decode_pause(json)};
  vpa.problems = problems_of_vpa(json);
  read_spec(json["spec"], vpa);
  read_annotations(metadata["annotations"], vpa);
  read_status(json["status"], vpa);
  vpa.conditions = decode_conditions(json);
  read_managers(metadata["managedFields"], vpa);
  if (vpa.observed &&
      (vpa.upstream_wrote || or_default_name(vpa.observed->recommender) != or_default_name(vpa.recommender))) {
    vpa.observed.reset();
  }
  // So that the first resize already gives what mode Off showed.
  if (is_just_turned_on(vpa)) {
    take_targets_once_on(vpa);
  }
  return vpa;
}

}  // namespace snug
