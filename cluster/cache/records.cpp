#include "cluster/cache/records.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <concepts>
#include <limits>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "model/quantity.h"
#include "platform/json/json.h"
#include "platform/json/quote.h"
#include "platform/json/time_text.h"

namespace snug {
namespace records {
namespace {

constexpr std::int64_t version = 1;

/// The stored form: each struct's fields under their keys, for reading and writing alike.
template <class T, class Struct>
concept Is = std::same_as<std::remove_const_t<T>, Struct>;

template <class Values>
  requires requires(Values& values) { values.template of<Bytes>(); }
void fields(Values& values, const auto& field) {
  field("cpu", values.cpu);
  field("memory", values.memory);
}

void fields(Is<Resources> auto& resources, const auto& field) {
  field("requests", resources.requests);
  field("limits", resources.limits);
}

void fields(Is<Floor> auto& floor, const auto& field) {
  field("size", floor.size);
  field("until", floor.until);
  field("reason", floor.reason);
}

void fields(Is<Resize> auto& resize, const auto& field) {
  field("phase", resize.phase);
  field("reason", resize.reason);
  field("sent", resize.sent);
  field("changed", resize.changed);
  field("from", resize.from);
  field("good", resize.good);
  field("watchUntil", resize.watch_until);
  field("restartCounts", resize.restart_counts);
  field("wasReady", resize.was_ready);
  field("wasStable", resize.was_stable);
  field("restarts", resize.restarts);
  field("pdb", resize.pdb);
}

void fields(Is<Raises> auto& raises, const auto& field) {
  field("since", raises.since);
  field("firstLimit", raises.first_limit);
  field("lastKill", raises.last_kill);
  field("lastHit", raises.last_hit);
  field("kills", raises.kills);
  field("earlyBase", raises.early_base);
  field("whileDown", raises.while_down);
}

void fields(Is<Refusal> auto& refusal, const auto& field) {
  field("reason", refusal.reason);
  field("asked", refusal.asked);
  field("at", refusal.at);
  field("count", refusal.count);
  field("inputs", refusal.inputs);
  field("message", refusal.message);
}

void fields(Is<Failures> auto& failures, const auto& field) {
  field("reason", failures.reason);
  field("last", failures.last);
  field("count", failures.count);
  field("message", failures.message);
}

void fields(Is<PodRecord> auto& record, const auto& field) {
  field("original", record.original);
  field("fromWebhook", record.from_webhook);
  field("intended", record.intended);
  field("resize", record.resize);
  field("floors", record.floors);
  field("raises", record.raises);
  field("followed", record.followed);
  field("lastAims", record.last_aims);
  field("followedMemory", record.followed_memory);
  field("boosts", record.boosts);
  field("refusals", record.refusals);
  field("failures", record.failures);
}

void fields(Is<Disruption> auto& disruption, const auto& field) {
  field("pod", disruption.pod);
  field("uid", disruption.uid);
  field("at", disruption.at);
  field("eviction", disruption.eviction);
  field("pdb", disruption.pdb);
  field("stamp", disruption.stamp);
  field("previousStamp", disruption.previous_stamp);
  field("newestPod", disruption.newest_pod);
  field("expected", disruption.expected);
}

void fields(Is<EvictionBackoff> auto& backoff, const auto& field) {
  field("until", backoff.until);
  field("count", backoff.count);
}

void fields(Is<PodRefusal> auto& refusal, const auto& field) {
  field("at", refusal.at);
  field("since", refusal.since);
  field("until", refusal.until);
  field("count", refusal.count);
  field("templateToo", refusal.template_too);
  field("message", refusal.message);
}

void fields(Is<PastChange> auto& change, const auto& field) {
  field("at", change.at);
  field("pod", change.pod);
  field("reason", change.reason);
  field("eviction", change.eviction);
  field("from", change.from);
  field("to", change.to);
}

void fields(Is<Trouble> auto& trouble, const auto& field) {
  field("requests", trouble.requests);
  field("limits", trouble.limits);
  field("sign", trouble.sign);
}

void fields(Is<UnderHpa> auto& under, const auto& field) {
  field("requests", under.requests);
  field("changed", under.changed);
  field("templateUntil", under.template_until);
}

void fields(Is<WorkloadRecord> auto& record, const auto& field) {
  field("template", record.template_fingerprint);
  field("verdicts", record.verdicts);
  field("floors", record.floors);
  field("troubles", record.troubles);
  field("templates", record.templates);
  field("raised", record.raised);
  field("scalers", record.scalers);
  field("hpaUntil", record.hpa_until);
  field("underHpa", record.under_hpa);
  field("noFollowingUntil", record.no_following_until);
  field("noMemoryFollowingUntil", record.no_memory_following_until);
  field("disruptions", record.disruptions);
  field("backoff", record.backoff);
  field("refusal", record.refusal);
  field("changes", record.changes);
}

void fields(Is<ContainerObserved> auto& seen, const auto& field) {
  field("young", seen.young);
  field("peak", seen.peak);
  field("longHistory", seen.long_history);
  field("lastHour", seen.last_hour);
  field("killLimit", seen.kill_limit);
  field("killLimitUntil", seen.kill_limit_until);
  field("leakCap", seen.leak_cap);
  field("targetOnceOn", seen.target_once_on);
}

void fields(Is<OwnSize> auto& own, const auto& field) {
  field("target", own.target);
  field("memoryPeak", own.memory_peak);
  field("killLimit", own.kill_limit);
  field("killLimitUntil", own.kill_limit_until);
  field("leakCap", own.leak_cap);
}

void fields(Is<Observed> auto& observed, const auto& field) {
  field("recommender", observed.recommender);
  field("algorithm", observed.algorithm);
  field("containers", observed.containers);
  field("ownSizes", observed.own_sizes);
  field("totals", observed.totals);
}

constexpr auto names_of(Algorithm) {
  return std::to_array<std::string_view>({"classic", "steady", "adaptive", "lean"});
}
constexpr auto names_of(Scaler) { return std::to_array<std::string_view>({"none", "hpa", "keda"}); }
constexpr auto names_of(Verdict) { return std::to_array<std::string_view>({"untried", "free", "restarts"}); }
constexpr auto names_of(Resize::Phase) { return std::to_array<std::string_view>({"sent", "withdrawn", "applied"}); }

template <class T, template <class...> class Template>
constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
constexpr bool is_a<Template<Arguments...>, Template> = true;

template <class T>
nlohmann::json write(const T& value) {
  nlohmann::json json = nlohmann::json::object();
  if constexpr (std::integral<T> || std::same_as<T, std::string>) {
    json = value;
  } else if constexpr (Unit<T> || std::same_as<T, Duration>) {
    json = to_string(value);
  } else if constexpr (std::same_as<T, Time>) {
    json = to_rfc3339(value);
  } else if constexpr (std::same_as<T, Reason>) {
    json = text_of(value).name;
  } else if constexpr (std::is_enum_v<T>) {
    json = names_of(value).at(static_cast<std::size_t>(value));
  } else if constexpr (is_a<T, std::optional>) {
    json = write(*value);
  } else if constexpr (is_a<T, std::vector>) {
    json = nlohmann::json::array();
    std::ranges::for_each(value, [&](const auto& item) { json.push_back(write(item)); });
  } else if constexpr (is_a<T, std::map>) {
    std::ranges::for_each(value, [&](const auto& entry) { json[entry.first] = write(entry.second); });
  } else {
    fields(value, [&]<class Field>(const char* key, const Field& field) {
      // What is left out reads as its default, which for these need not be zero.
      constexpr bool is_youth = std::same_as<T, ContainerObserved> && std::same_as<Field, bool>;
      if (std::is_enum_v<Field> || std::same_as<Field, int> || is_youth || field != Field{}) {
        json[key] = write(field);
      }
    });
  }
  return json;
}

void require(bool right, std::string_view key) {
  if (!right) {
    throw JsonError(fmt::format("bad value under {}", json_quote(key.substr(0, 63))));
  }
}

template <class T>
void read_scalar(Json json, std::string_view key, T& value) {
  if constexpr (std::same_as<T, bool>) {
    value = json.is_true();
  } else if constexpr (std::integral<T>) {
    const std::int64_t number = json.integer().value_or(-1);
    require(number >= 0 && number <= std::numeric_limits<T>::max(), key);
    value = static_cast<T>(number);
  } else if constexpr (std::same_as<T, std::string>) {
    require(json.is_string(), key);
    value = json.text();
  } else if constexpr (Unit<T>) {
    const auto quantity = Quantity::parse(json.text());
    require(quantity && quantity->template as<T>() >= T{}, key);
    value = quantity->template as<T>();
  } else if constexpr (std::same_as<T, Time>) {
    require(json.time().has_value(), key);
    value = *json.time();
  } else if constexpr (std::same_as<T, Duration>) {
    const auto duration = parse_duration(json.text());
    require(duration.has_value(), key);
    value = *duration;
  } else if constexpr (std::same_as<T, Reason>) {
    // A later release may add reasons without a new version.
    value = parse_reason(json.text()).value_or(Reason::state_recorded);
  } else {
    const auto names = names_of(value);
    const auto* name = std::ranges::find(names, json.text());
    require(name != names.end(), key);
    value = static_cast<T>(name - names.begin());
  }
}

template <class T>
void read(Json json, std::string_view key, T& value) {
  if constexpr (std::is_scalar_v<T> || Unit<T> || std::same_as<T, std::string> || std::same_as<T, Time> ||
                std::same_as<T, Duration>) {
    read_scalar(json, key, value);
  } else if constexpr (is_a<T, std::optional>) {
    read(json, key, value.emplace());
  } else if constexpr (is_a<T, std::vector>) {
    require(json.is_array(), key);
    const auto items = json.items();
    value.reserve(items.size());
    for (const Json item : items) {
      read(item, key, value.emplace_back());
    }
  } else if constexpr (is_a<T, std::map>) {
    require(json.is_object(), key);
    for (const auto& [name, item] : json.members()) {
      read(item, name, value[std::string(name)]);
    }
  } else {
    require(json.is_object(), key);
    fields(value, [&](const char* name, auto& field) {
      if (json[name].present()) {
        read(json[name], name, field);
      }
    });
  }
}

template <class Record>
Decoded<Record> decode(std::string_view text) {
  if (text.empty()) {
    return {};
  }
  if (text.size() > max_record_bytes) {
    return {.problem =
                fmt::format("{} has {} bytes; the limit is {}", state_annotation, text.size(), max_record_bytes)};
  }
  try {
    const JsonDocument document(text);
    const auto stored = document["version"].integer();
    require(stored.has_value(), "version");
    if (stored != version) {
      return {.problem = fmt::format("{} has version {}; this snug reads {}", state_annotation, *stored, version)};
    }
    Decoded<Record> decoded;
    read(document.root(), "", decoded.record);
    return decoded;
  } catch (const JsonError& error) {
    return {.problem = fmt::format("{} is corrupt: {}", state_annotation, error.what())};
  }
}

std::string versioned(nlohmann::json json) {
  json["version"] = version;
  return json_text(json);
}

}  // namespace
}  // namespace records

Decoded<PodRecord> decode_pod_record(std::string_view text) { return records::decode<PodRecord>(text); }
Decoded<WorkloadRecord> decode_workload_record(std::string_view text) { return records::decode<WorkloadRecord>(text); }

std::optional<Observed> decode_observed(std::string_view text) {
  Decoded<Observed> decoded = records::decode<Observed>(text);
  return text.empty() || !decoded.problem.empty() ? std::nullopt : std::optional(std::move(decoded.record));
}

std::string encode(const Observed& observed) { return records::versioned(records::write(observed)); }
std::string encode(const PodRecord& record) { return records::versioned(records::write(record)); }
std::string encode(const WorkloadRecord& record) { return records::versioned(records::write(record)); }

}  // namespace snug
