#include "cluster/cache/vpa_validation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>

#include <algorithm>
#include <set>

#include "cluster/cache/annotation.h"
#include "cluster/cache/fields.h"
#include "cluster/cache/kinds.h"
#include "cluster/cache/records.h"
#include "model/vpa.h"

namespace snug {
namespace {

/// A value with the path that leads to it.
struct Field {
  Json json;
  std::string path;

  Field operator[](std::string_view key) const { return {json[key], fmt::format("{}.{}", path, key)}; }
  Field entry(std::string_view key) const { return {json[key], fmt::format("{}[{}]", path, key)}; }
  std::vector<Field> items() const {
    std::vector<Field> fields;
    for (const Json item : json.items()) {
      fields.push_back({item, fmt::format("{}[{}]", path, fields.size())});
    }
    return fields;
  }
};

bool is_resource(std::string_view name) { return name == "cpu" || name == "memory"; }

class Validator {
 public:
  /// A `stored` VPA may lack `updateMode` or control unknown resources: its meaning is clear, and upstream acts on it.
  Validator(Json vpa, bool stored) : stored_(stored) {
    const Field spec{vpa["spec"], "spec"};
    check_target(spec["targetRef"]);
    if (spec["recommenders"].items().size() > 1) {
      error(spec["recommenders"], "must name at most one recommender");
    }
    check_update_policy(spec["updatePolicy"]);
    check_container_policies(spec["resourcePolicy"]["containerPolicies"].items());
    check_boost(spec["startupBoost"]["cpu"]);
    check_annotations({vpa["metadata"]["annotations"], "metadata.annotations"});
  }

  Validation result;

 private:
  void error(const Field& field, std::string message) { result.errors.push_back({field.path, std::move(message)}); }
  void warn(const Field& field, std::string message) { result.warnings.push_back({field.path, std::move(message)}); }

  void require(const Field& field) {
    if (!field.json.present() || (field.json.is_string() && field.json.text().empty())) {
      result.errors.push_back({field.path, "is required", true});
    }
  }

  void one_of(const Field& field, std::initializer_list<std::string_view> choices) {
    if (field.json.present() && std::ranges::find(choices, field.json.text()) == choices.end()) {
      error(field, fmt::format("{} is not one of {}", field.json.dump(), fmt::join(choices, ", ")));
    }
  }

  void at_least(const Field& field, std::int64_t least) {
    if (field.json.present() && field.json.integer() < least) {
      error(field, fmt::format("must be a whole number of at least {}, not {}", least, field.json.dump()));
    }
  }

  std::optional<Quantity> quantity(const Field& field, std::int64_t least = 0) {
    const std::optional<Quantity> value = decode_quantity(field.json);
    if (field.json.present() && !value) {
      error(field, field.json.dump() + " is not a quantity such as 250m or 512Mi");
    } else if (value && value->milli(least > 0 ? Rounding::down : Rounding::up) < least * 1000) {
      error(field, fmt::format("must be at least {}, not {}", least, field.json.dump()));
      return std::nullopt;
    }
    return value;
  }

  std::optional<Quantity> cpu(const Field& field) {
    const std::optional<Quantity> value = quantity(field);
    if (value && value->milli(Rounding::up) != value->milli(Rounding::down)) {
      error(field, field.json.dump() + " is not a whole number of millicores");
    } else if (value && value->as<Millicores>() >= 100_cores) {
      warn(field, fmt::format("{} is {} cores; millicores are written as in 500m", field.json.dump(),
                              value->whole(Rounding::down)));
    }
    return value;
  }

  std::optional<Quantity> memory(const Field& field) {
    const std::optional<Quantity> value = quantity(field);
    if (value && value->as<Bytes>() > 0_B && value->as<Bytes>() < 1_Mi) {
      warn(field, fmt::format("{} is {} bytes; mebibytes are written as in 100Mi", field.json.dump(),
                              static_cast<double>(value->milli(Rounding::up)) / 1000));
    }
    return value;
  }

  void check_target(const Field& target) {
    require(target["kind"]);
    require(target["name"]);
    const std::string kind = target.json["kind"].string();
    for (const OwnerKind& known : well_known_kinds) {
      if (kind != known.kind && strcasecmp(kind.c_str(), std::string(known.kind).c_str()) == 0) {
        warn(target["kind"], fmt::format("kinds are case-sensitive; did you mean {}?", known.kind));
      }
    }
  }

  void check_update_policy(const Field& policy) {
    if (!policy.json.present()) {
      return;
    }
    const Field mode = policy["updateMode"];
    if (!stored_) {
      require(mode);
    }
    one_of(mode, {"Off", "Initial", "Recreate", "InPlaceOrRecreate", "InPlace", "Auto"});
    if (mode.json.text() == "Auto") {
      warn(mode, "Auto is deprecated, and acts as Recreate; use Recreate, InPlaceOrRecreate or InPlace");
    }
    at_least(policy["minReplicas"], 1);
    at_least(policy["evictAfterOOMSeconds"], 1);
    for (const Field& requirement : policy["evictionRequirements"].items()) {
      one_of(requirement["changeRequirement"], {"TargetHigherThanRequests", "TargetLowerThanRequests"});
      for (const Field& name : requirement["resources"].items()) {
        warn_unless_resource(name, name.json.text());
      }
    }
  }

  void warn_unless_resource(const Field& field, std::string_view name) {
    if (!is_resource(name)) {
      warn(field, "has no effect; only cpu and memory are sized");
    }
  }

  void check_container_policies(const std::vector<Field>& policies) {
    std::vector<ContainerPolicy> named;
    for (const Field& policy : policies) {
      check_container_policy(policy);
      named.push_back({.container = policy.json["containerName"].string()});
    }
    for (const IgnoredPolicy& each : ignored_policies(named)) {
      warn(policies[each.ignored]["containerName"], "policies are not merged; " + to_string(each));
    }
  }

  void check_container_policy(const Field& policy) {
    require(policy["containerName"]);
    one_of(policy["mode"], {"Auto", "Off"});
    one_of(policy["controlledValues"], {"RequestsAndLimits", "RequestsOnly"});
    if (policy.json["mode"].text() == "Off" && policy.json["controlledValues"].text() == "RequestsAndLimits") {
      error(policy["controlledValues"], "must be left out when the container's mode is Off");
    }
    if (!stored_) {
      for (const Field& name : policy["controlledResources"].items()) {
        one_of(name, {"cpu", "memory"});
      }
    }
    check_bounds(policy["minAllowed"], policy["maxAllowed"]);
    quantity(policy["oomBumpUpRatio"], 1);
    memory(policy["oomMinBumpUp"]);
    at_least(policy["memoryAggregationIntervalSeconds"], 1);
    at_least(policy["memoryAggregationIntervalCount"], 1);
    check_boost(policy["startupBoost"]["cpu"]);
  }

  void check_bounds(const Field& least, const Field& most) {
    const auto in_order = [&](std::string_view resource, auto read) {
      const std::optional<Quantity> low = (this->*read)(least.entry(resource));
      const std::optional<Quantity> high = (this->*read)(most.entry(resource));
      if (low && high && high->milli(Rounding::up) > 0 && high->milli(Rounding::up) < low->milli(Rounding::up)) {
        error(most.entry(resource),
              fmt::format("{} is below minAllowed, {}", most.json[resource].dump(), least.json[resource].dump()));
      }
    };
    in_order("cpu", &Validator::cpu);
    in_order("memory", &Validator::memory);
    for (const Field* bound : {&least, &most}) {
      for (const auto& member : bound->json.members()) {
        warn_unless_resource(bound->entry(member.first), member.first);
      }
    }
  }

  void check_boost(const Field& boost) {
    if (!boost.json.present()) {
      return;
    }
    require(boost["type"]);
    one_of(boost["type"], {"Factor", "Quantity"});
    for (const auto& [type, name] : {std::pair("Factor", "factor"), std::pair("Quantity", "quantity")}) {
      if (boost.json["type"].text() == type) {
        require(boost[name]);
      } else if (boost.json[name].present()) {
        error(boost[name], fmt::format("must be left out unless the type is {}", type));
      }
    }
    at_least(boost["factor"], 1);
    cpu(boost["quantity"]);
    at_least(boost["durationSeconds"], 0);
  }

  void check_annotations(const Field& annotations) {
    one_of(annotations.entry(annotation::algorithm), {"classic", "steady", "adaptive", "lean"});
    if (const Field limits = annotations.entry(annotation::limits);
        limits.json.present() && !parse_limit_rules(limits.json.text())) {
      error(limits, limits.json.dump() + " is not Keep, Fit, Proportional, or a list such as cpu=Remove,memory=Fit");
    }
    if (const Field history = annotations.entry(annotation::min_history);
        history.json.present() && !decode_duration(history.json.text())) {
      error(history, history.json.dump() + " is not a duration such as 36h, 7d or 0s");
    }
    const Field pause = annotations.entry(annotation::pause);
    if (!pause.json.text().empty() && !decode_switch(pause.json.text()) && !pause.json.time()) {
      warn(pause, "is neither true, false nor a time such as 2026-01-02T15:04:05Z, so it pauses with no end");
    }
    if (const Field restore = annotations.entry(annotation::restore);
        !restore.json.text().empty() && !decode_switch(restore.json.text())) {
      warn(restore, "is neither true nor false, so it counts as true");
    }
    const std::set known{annotation::algorithm, annotation::limits,   annotation::min_history,
                         annotation::pause,     annotation::restore,  annotation::following,
                         annotation::observed,  annotation::enrolled, state_annotation};
    for (const auto& [key, value] : annotations.json.members()) {
      if (key == annotation::skip || key == annotation::runtime) {
        warn(annotations.entry(key), "has no effect here; it belongs on the pod template");
      } else if (key.starts_with("snug.vpa/") && !known.contains(key)) {
        warn(annotations.entry(key), "is not an annotation that snug knows");
      }
    }
  }

  bool stored_;
};

}  // namespace

Validation validate_vpa(Json vpa, Json old) {
  Validation validation = Validator(vpa, false).result;
  if (old.present()) {
    std::set<std::string> before;
    for (const Validator validator(old, false); const Remark& error : validator.result.errors) {
      before.insert(to_string(error));
    }
    const auto inherited = [&](const Remark& error) { return before.contains(to_string(error)); };
    std::ranges::copy_if(validation.errors, std::back_inserter(validation.warnings), inherited);
    std::erase_if(validation.errors, inherited);
  }
  return validation;
}

std::vector<std::string> problems_of_vpa(Json vpa) {
  const Validator validator(vpa, true);
  std::vector<std::string> problems;
  problems.reserve(validator.result.errors.size());
  for (const Remark& error : validator.result.errors) {
    problems.push_back(to_string(error));
  }
  return problems;
}

}  // namespace snug
