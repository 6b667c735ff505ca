#include "controller/loops/checkpoint.h"

#include <fmt/format.h>

#include <charconv>
#include <concepts>
#include <limits>
#include <nlohmann/json.hpp>
#include <utility>

#include "cluster/kube/long_name.h"
#include "platform/json/quote.h"
#include "platform/json/time_text.h"
#include "recommender/histogram.h"

namespace snug {
namespace {

constexpr std::string_view upstream_version = "v3";
constexpr const char* annotation = "snug.vpa/history";
constexpr const char* annotation_path = "/metadata/annotations/snug.vpa~1history";
constexpr std::int64_t extras_version = 1;

/// Calls `field(name, value)` for each stored value, so that reading and writing cannot drift apart.
void each_field(auto& extras, const auto& field) {
  field("inherited", extras.inherited);
  field("runtimeClass", extras.runtime_class);
  field("newestPod", extras.newest_pod);
  field("sidecar", extras.sidecar);
  field("lastCpu", extras.last_cpu);
  field("lastMemory", extras.last_memory);
  field("lastKill", extras.last_kill);
  field("requestAtKill", extras.request_at_kill);
  field("lastEviction", extras.last_eviction);
  field("lastRun", extras.last_run);
  field("cpuMeans", extras.week.cpu_means);
  field("memoryPeaks", extras.week.memory_peaks);
  field("hour", extras.week.open);
  field("hourCpuSum", extras.week.cpu_sum);
  field("hourCpuSamples", extras.week.cpu_samples);
  field("hourMemoryPeak", extras.week.memory_peak);
  field("dayPeaks", extras.peaks.days);
  field("halfHourPeaks", extras.peaks.half_hours);
  field("sampledCpu", extras.peaks.sampled.cpu);
  field("sampledMemory", extras.peaks.sampled.memory);
  field("sampledCpuWithoutPeaks", extras.peaks.cpu_without_peaks);
  field("runPeaks", extras.peaks.runs.finished);
  field("runCpu", extras.peaks.runs.since_then.cpu);
  field("runMemory", extras.peaks.runs.since_then.memory);
  field("runsSince", extras.peaks.runs.first_sample);
  field("runsUntil", extras.peaks.runs.last_end);
  field("lastJob", extras.peaks.runs.last_job);
  field("loadLevel", extras.load.level);
  field("loadDeviation", extras.load.deviation);
  field("loadLatest", extras.load.latest);
  field("loadSlots", extras.load.slots);
  field("usualFirstBucket", extras.usual_memory.first_bucket);
  field("usualTimes", extras.usual_memory.times);
  field("usualRecent", extras.usual_memory.recent);
  field("usualSlot", extras.usual_memory.open_slot);
  field("usualSpan", extras.usual_memory.open_span);
  field("startCpu", extras.needs.start_up.cpu.latest);
  field("startCpuEarlier", extras.needs.start_up.cpu.earlier);
  field("startCpuSince", extras.needs.start_up.cpu.since);
  field("startMemory", extras.needs.start_up.memory.latest);
  field("startMemoryEarlier", extras.needs.start_up.memory.earlier);
  field("startMemorySince", extras.needs.start_up.memory.since);
  field("probedRequest", extras.needs.probed.request);
  field("probedLimit", extras.needs.probed.limit);
  field("runtimeMemory", extras.needs.runtime);
  field("killedAt", extras.needs.killed_at);
  field("afterKill", extras.needs.after_kill);
  field("killHoursLeft", extras.needs.kill_hours_left);
  field("killCapUntil", extras.needs.kill_cap.until);
  field("killCapLimit", extras.needs.kill_cap.limit);
  field("killCapRequest", extras.needs.kill_cap.request);
  field("killLimit", extras.needs.kill_limit.limit);
  field("killLimitUntil", extras.needs.kill_limit.until);
  field("dayTotals", extras.total.days);
  field("sampledTotalCpu", extras.total.sampled.cpu);
  field("sampledTotalMemory", extras.total.sampled.memory);
  field("usualNode", extras.nodes.usual);
  field("nodesLeftOut", extras.nodes.left_out);
  field("heavyNodes", extras.nodes.heavy);
}

void each_node_field(auto& node, const auto& field) {
  field("days", node.days);
  field("killedAt", node.killed_at);
  field("killLimit", node.kill_limit.limit);
  field("killLimitUntil", node.kill_limit.until);
  field("killCapUntil", node.kill_cap.until);
  field("killCapLimit", node.kill_cap.limit);
  field("killCapRequest", node.kill_cap.request);
  field("absentSince", node.absent_since);
}

struct Corrupt : std::runtime_error {
  using std::runtime_error::runtime_error;
};

void require(bool holds, std::string_view what) {
  if (!holds) {
    throw Corrupt(fmt::format("{} is not valid", what));
  }
}

std::int64_t read_count(Json json, std::string_view name, std::int64_t most) {
  const std::int64_t count = json.integer().value_or(-1);
  require(count >= 0 && count <= most, name);
  return count;
}

void read(Json json, std::string_view /*name*/, bool& value) { value = json.is_true(); }
void read(Json json, std::string_view /*name*/, std::string& value) { value = json.string(); }

void read(Json json, std::string_view name, std::int64_t& value) {
  value = read_count(json, name, std::numeric_limits<std::int64_t>::max());
}

void read(Json json, std::string_view name, double& value) {
  value = json.number().value_or(-1);
  require(value >= 0, name);
}

template <Unit U>
void read(Json json, std::string_view name, U& value) {
  value = U(read_count(json, name, U::max().count()));
}

template <class Step>
void read(Json json, std::string_view name, std::chrono::sys_time<Step>& value) {
  value = std::chrono::sys_time<Step>(Step(read_count(json, name, std::chrono::years(8000) / Step(1))));
}

template <std::unsigned_integral T>
void read(Json json, std::string_view name, std::vector<T>& values) {
  constexpr std::size_t most = std::same_as<T, LogAmount> ? Week::length : UsualMemory::most_buckets;
  const std::vector<Json> items = json.items();
  require(json.is_array() && items.size() <= most, name);
  values.reserve(items.size());
  for (const Json& item : items) {
    values.push_back(static_cast<T>(read_count(item, name, std::numeric_limits<T>::max())));
  }
}

void read(Json json, std::string_view name, Duration& value) {
  value = Duration(read_count(json, name, std::chrono::years(8000) / Duration(1)));
}

/// Each is its time, its CPU and its memory.
void read(Json json, std::string_view name, std::vector<Peak>& peaks) {
  const std::vector<Json> items = json.items();
  require(json.is_array() && items.size() <= Peaks::days_kept, name);
  peaks.reserve(items.size());
  for (const Json& item : items) {
    const std::vector<Json> values = item.items();
    require(values.size() == 3, name);
    Peak& peak = peaks.emplace_back();
    read(values[0], name, peak.at);
    read(values[1], name, peak.used.cpu);
    read(values[2], name, peak.used.memory);
  }
}

template <class T>
void read(Json json, std::string_view name, std::optional<T>& value) {
  read(json, name, value.emplace());
}

void read(Json json, std::string_view name, ByName<HeavyNode>& nodes) {
  require(json.is_object(), name);
  for (const auto& member : json.members()) {
    each_node_field(nodes[std::string(member.first)], [&](std::string_view key, auto& value) {
      if (const Json found = member.second[key]; found.present()) {
        read(found, key, value);
      }
    });
  }
}

nlohmann::json stored(const auto& value) { return value; }

template <Resource R>
nlohmann::json stored(const Amount<R>& amount) {
  return std::max<std::int64_t>(amount.count(), 0);
}

template <class Step>
nlohmann::json stored(const std::chrono::sys_time<Step>& time) {
  return std::max<std::int64_t>(time.time_since_epoch().count(), 0);
}

nlohmann::json stored(const Duration& duration) { return duration.count(); }

nlohmann::json stored(const std::vector<Peak>& peaks) {
  nlohmann::json items = nlohmann::json::array();
  for (const Peak& peak : peaks) {
    items.push_back(nlohmann::json::array_t{stored(peak.at), stored(peak.used.cpu), stored(peak.used.memory)});
  }
  return items;
}

template <class T>
nlohmann::json stored(const std::optional<T>& value) {
  return stored(*value);
}

nlohmann::json stored(const ByName<HeavyNode>& nodes) {
  nlohmann::json all = nlohmann::json::object();
  for (const auto& [name, node] : nodes) {
    nlohmann::json& json = all[name] = nlohmann::json::object();
    each_node_field(node, [&]<class T>(const char* key, const T& value) {
      if (value != T{}) {
        json[key] = stored(value);
      }
    });
  }
  return all;
}

CheckpointExtras decode_extras(Json document) {
  if (document["version"].integer() != extras_version) {
    throw Corrupt(fmt::format("the annotation {} has a version that this snug does not know", annotation));
  }
  CheckpointExtras extras;
  each_field(extras, [&](std::string_view name, auto& value) {
    if (const Json json = document[name]; json.present()) {
      read(json, name, value);
    }
  });
  require(extras.week.cpu_means.size() == extras.week.memory_peaks.size(), "the number of cpuMeans");
  require(std::cmp_less(extras.usual_memory.first_bucket, UsualMemory::most_buckets), "usualFirstBucket");
  return extras;
}

/// Leaves out what has its default.
nlohmann::json encode_extras(const CheckpointExtras& extras) {
  nlohmann::json json{{"version", extras_version}};
  each_field(extras, [&]<class T>(const char* name, const T& value) {
    if (value != T{}) {
      json[name] = stored(value);
    }
  });
  return json;
}

HistogramCheckpoint decode_histogram(Json status, std::string_view name) {
  const Json json = status[name];
  HistogramCheckpoint histogram{.reference = json["referenceTimestamp"].time(),
                                .total_weight = json["totalWeight"].number().value_or(0)};
  require(histogram.total_weight >= 0, fmt::format("status.{}.totalWeight", name));
  const std::string weights = fmt::format("status.{}.bucketWeights", name);
  for (const auto& [index, weight] : json["bucketWeights"].members()) {
    int bucket = -1;
    const bool whole = std::from_chars(index.begin(), index.end(), bucket).ptr == index.end();
    require(whole && bucket >= 0 && bucket < Histogram::bucket_count, weights);
    histogram.weights[bucket] =
        static_cast<std::uint32_t>(read_count(weight, weights, std::numeric_limits<std::uint32_t>::max()));
  }
  return histogram;
}

ClassicCheckpoint decode_status(Json status) {
  if (status.members().empty()) {
    return {};
  }
  if (status["version"].text() != upstream_version) {
    throw Corrupt(fmt::format("status.version is \"{}\", not {}", status["version"].text(), upstream_version));
  }
  return {.cpu = decode_histogram(status, "cpuHistogram"),
          .memory = decode_histogram(status, "memoryHistogram"),
          .first_sample = status["firstSampleStart"].time(),
          .last_sample = status["lastSampleStart"].time(),
          .samples = status["totalSamplesCount"].integer().value_or(0)};
}

Checkpoint decode_history(Json object) {
  const Json text = object["metadata"]["annotations"][annotation];
  const bool has_status = !object["status"].members().empty();
  if (!text.present()) {
    // With neither there is no history, so none that began in upstream's recommender.
    return {.classic = decode_status(object["status"]),
            .extras = has_status ? std::nullopt : std::optional(CheckpointExtras{})};
  }
  const JsonDocument document(text.text());
  CheckpointExtras extras = decode_extras(document.root());
  return {.classic = decode_status(has_status ? object["status"] : document["status"]), .extras = std::move(extras)};
}

nlohmann::json encode_time(std::optional<Time> time) { return time ? nlohmann::json(to_rfc3339(*time)) : nullptr; }

nlohmann::json encode_histogram(const HistogramCheckpoint& histogram) {
  nlohmann::json weights = nlohmann::json::object();
  for (const auto& [bucket, weight] : histogram.weights) {
    weights[std::to_string(bucket)] = weight;
  }
  nlohmann::json json;
  json["referenceTimestamp"] = encode_time(histogram.reference);
  json["bucketWeights"] = std::move(weights);
  json["totalWeight"] = histogram.total_weight;
  return json;
}

nlohmann::json encode_classic(const ClassicCheckpoint& classic) {
  nlohmann::json json;
  json["version"] = upstream_version;
  json["cpuHistogram"] = encode_histogram(classic.cpu);
  json["memoryHistogram"] = encode_histogram(classic.memory);
  json["firstSampleStart"] = encode_time(classic.first_sample);
  json["lastSampleStart"] = encode_time(classic.last_sample);
  json["totalSamplesCount"] = classic.samples;
  return json;
}

struct Encoded {
  std::string history;
  nlohmann::json status;
};

/// The history has a copy of the status, which backup tools such as Velero leave out when they restore an object.
Encoded encode_parts(const Checkpoint& checkpoint, Time now) {
  nlohmann::json history = encode_extras(checkpoint.extras.value_or(CheckpointExtras{.inherited = true}));
  nlohmann::json& status = history["status"] = encode_classic(checkpoint.classic);
  std::string text = json_text(history);
  status["lastUpdateTime"] = to_rfc3339(now);
  return {std::move(text), std::move(status)};
}

nlohmann::json add(const char* path, nlohmann::json value) {
  return {{"op", "add"}, {"path", path}, {"value", std::move(value)}};
}

}  // namespace

StoredCheckpoint identify_checkpoint(Json object) {
  const Json metadata = object["metadata"];
  return {{.key = {metadata["namespace"].string(), metadata["name"].string()},
           .resource_version = metadata["resourceVersion"].string(),
           .has_annotations = metadata["annotations"].present()},
          object["spec"]["vpaObjectName"].string(),
          {.container = object["spec"]["containerName"].string()}};
}

StoredCheckpoint decode_checkpoint(Json object) {
  StoredCheckpoint found = identify_checkpoint(object);
  try {
    Checkpoint history = decode_history(object);
    history.container = found.checkpoint.container;
    found.checkpoint = std::move(history);
  } catch (const Corrupt& error) {
    found.problem = error.what();
  } catch (const JsonError& error) {
    found.problem = fmt::format("the annotation {} is not JSON: {}", annotation, error.what());
  }
  return found;
}

std::string checkpoint_name(std::string_view vpa, std::string_view container, bool taken) {
  std::string name = fmt::format("{}-{}", vpa, container);
  const bool usable = name.size() <= kube::longest_name && !taken;
  return usable ? name : kube::hashed_name(name, fmt::format("{}/{}", vpa, container));
}

std::string encode_checkpoint(const Key& vpa, const Checkpoint& checkpoint, Time now, bool name_taken) {
  auto [history, status] = encode_parts(checkpoint, now);
  return json_text({{"apiVersion", "autoscaling.k8s.io/v1"},
                    {"kind", "VerticalPodAutoscalerCheckpoint"},
                    {"metadata",
                     {{"namespace", vpa.ns},
                      {"name", checkpoint_name(vpa.name, checkpoint.container, name_taken)},
                      {"annotations", {{annotation, history}}}}},
                    {"spec", {{"vpaObjectName", vpa.name}, {"containerName", checkpoint.container}}},
                    {"status", std::move(status)}});
}

std::string encode_checkpoint_patch(const Checkpoint& checkpoint, const CheckpointVersion& version, Time now) {
  auto [history, status] = encode_parts(checkpoint, now);
  return json_text(nlohmann::json::array(
      {add("/metadata/resourceVersion", version.resource_version), add("/status", std::move(status)),
       version.has_annotations ? add(annotation_path, history)
                               : add("/metadata/annotations", {{annotation, history}})}));
}

}  // namespace snug
