#include "controller/admission/reviewer.h"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/cache/decode.h"
#include "cluster/cache/lookup.h"
#include "cluster/cache/workload_lookup.h"
#include "controller/admission/limits.h"
#include "controller/admission/pod_patch.h"
#include "controller/admission/probe.h"
#include "model/quantity.h"
#include "platform/log/log.h"

namespace snug {
namespace {

using Clock = std::chrono::steady_clock;

/// As upstream's metrics name it.
std::string resource_of(Json request) {
  const Json resource = request["resource"];
  if (resource["group"].text().empty() && resource["resource"].text() == "pods") {
    return "Pod";
  }
  const bool vpa =
      resource["group"].text() == "autoscaling.k8s.io" && resource["resource"].text() == "verticalpodautoscalers";
  return vpa ? "VPA" : "unknown";
}

bool is_json(const http::Request& request) {
  const std::string_view type = http::header(request.headers, "Content-Type");
  return type.substr(0, type.find(';')) == "application/json";
}

std::size_t annotation_bytes(Json pod) {
  std::size_t bytes = 0;
  for (const auto& [key, value] : pod["metadata"]["annotations"].members()) {
    bytes += key.size() + value.text().size();
  }
  return bytes;
}

/// Checked before the pod is decoded. Most that fail are for the API server to refuse.
bool is_of_ordinary_size(Json pod) {
  constexpr std::size_t longest_name = 63;
  std::vector<Json> containers = pod["spec"]["containers"].items();
  std::ranges::copy(pod["spec"]["initContainers"].items(), std::back_inserter(containers));
  return containers.size() <= review_limits::containers && annotation_bytes(pod) <= review_limits::annotation_bytes &&
         std::ranges::all_of(containers, [](Json each) { return each["name"].text().size() <= longest_name; });
}

std::string describe(const Sizes& sizes, const Sizes& unless_as_in) {
  std::string text;
  for (const auto& [name, size] : sizes) {
    if (size != unless_as_in.at(name)) {
      text += fmt::format("{}{}: {}", text.empty() ? "" : "; ", name, to_string(size));
    }
  }
  return text;
}

void log_sizing(Json request, const Vpa& vpa, const NewPod& sizing, bool dry_run) {
  const Sizes& original = sizing.record.original;
  std::string cuts;
  for (const Cut& cut : sizing.fit.cuts) {
    cuts += fmt::format("{}{}: {}", cuts.empty() ? "" : "; ", text_of(cut.reason).name, cut.detail);
  }
  const Json metadata = request["object"]["metadata"];
  const bool routine = request["dryRun"].is_true() || (sizing.boosted == original && cuts.empty());
  (routine ? log::debug : log::info)(
      dry_run ? "would size a new pod" : "sized a new pod",
      {{"vpa", to_string(vpa.key)},
       {"pod", metadata[metadata["name"].text().empty() ? "generateName" : "name"].text().substr(0, 253)},
       {"from", describe(original, sizing.boosted)},
       {"to", describe(sizing.boosted, original)},
       {"cuts", cuts}});
}

}  // namespace

Reviewer::Reviewer(Cache& cache, const Settings& flags, ReviewSettings settings, Metrics& metrics)
    : cache_(cache),
      flags_(flags),
      settings_(std::move(settings)),
      censuses_(cache),
      pods_(metrics.counter("vpa_admission_controller_admission_pods_total",
                            "Pods reviewed, by whether a patch was made.")),
      overflows_(metrics.counter_from_zero("snug_admission_overflows_total",
                                           "Pods that were allowed as they came, as too many reviews were waiting.")),
      latency_(metrics.histogram(
          "vpa_admission_controller_admission_latency_seconds", "Time taken by one review.",
          {0.0001, 0.00025, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30})),
      steps_(metrics.step_latency("vpa_admission_controller")) {}

http::Response Reviewer::respond(const http::Request& request, Time now, bool overflowing) const {
  const auto finish = [this, began = Clock::now()](const char* status, const std::string& resource) {
    latency_({{"status", status}, {"resource", resource}}, std::chrono::duration<double>(Clock::now() - began).count());
  };
  if (!is_json(request)) {
    finish("error", "unknown");
    return {};
  }
  if (request.body.size() > review_limits::values &&
      review_limits::count_values(request.body) > review_limits::values) {
    finish("error", "unknown");
    return {.status = 413, .body = fmt::format("the body holds more than {} JSON values", review_limits::values)};
  }
  try {
    StepTimer timer(steps_);
    const JsonDocument document(request.body);
    const Json asked = document["request"];
    if (!asked.is_object()) {
      throw JsonError("it has no request");
    }
    timer.finished("read_request");

    const std::string resource = resource_of(asked);
    const Ruling ruling = review(asked, resource, now, overflowing);
    timer.finished("admit");
    std::string body = encode_review(asked, settings_.dry_run ? Ruling{} : ruling);
    timer.finished("build_response");

    const char* outcome = ruling.patch.empty() ? "skipped" : "applied";
    finish(ruling.findings.errors.empty() && resource != "unknown" ? outcome : "error", resource);
    timer.finished("write_response");
    timer.end();
    return {.content_type = "application/json", .body = std::move(body)};
  } catch (const JsonError& error) {
    finish("error", "unknown");
    return {.status = 400, .body = fmt::format("the body is not an AdmissionReview: {}", error.what())};
  }
}

Ruling Reviewer::review(Json request, std::string_view resource, Time now, bool overflowing) const {
  if (!request["subResource"].text().empty() || !request["object"].is_object()) {
    return {};
  }
  if (resource == "VPA") {
    return review_vpa(request);
  }
  if (resource != "Pod") {
    return {};
  }
  Ruling ruling;
  try {
    if (overflowing) {
      overflows_({});
    } else {
      ruling = review_pod(request, now);
    }
  } catch (const std::exception& error) {
    log::error("a pod goes in as it is, as its review failed",
               {{"namespace", request["namespace"].text()}, {"error", error.what()}});
  }
  pods_({{"applied", ruling.patch.empty() ? "false" : "true"}});
  return ruling;
}

Ruling Reviewer::review_pod(Json request, Time now) const {
  const std::string ns = request["namespace"].string();
  if (request["operation"].text() != "CREATE" || !settings_.scope.contains(ns) || !settings_.synced() ||
      upstream_acts_in(cache_, ns) || !is_of_ordinary_size(request["object"])) {
    return {};
  }
  Pod pod = decode_pod(request["object"]);
  pod.key.ns = ns;
  // Two containers of one name are for the API server to refuse.
  if (sizes_of(pod).size() != pod.containers.size()) {
    return {};
  }
  const bool will_exist = !request["dryRun"].is_true();
  const auto let_in = [&](const Pod& admitted) {
    if (will_exist) {
      cache_.traffic.admitted(admitted, now);
    }
  };
  const Vpa* vpa = vpa_for(cache_, pod);
  if (vpa == nullptr || !vpa->problems.empty() || !sizes_new_pods(*vpa)) {
    let_in(pod);
    return {};
  }
  pod = as_arrived(std::move(pod), cache_.limit_ranges_in(ns));
  const WorkloadLookup workload(cache_, *vpa, flags_, now, censuses_.of(*vpa, now));
  const NewPod sizing = admit(workload.terms_for(pod),
                              will_exist ? workload.surroundings_at_creation(pod) : workload.surroundings_of(pod));
  std::string patch = pod_patch(request["object"], *vpa, sizing);
  if (annotation_bytes(request["object"]) + patch.size() > review_limits::annotation_bytes) {
    log::warning("a pod goes in as it is, as its annotations leave no room for snug's", {{"vpa", to_string(vpa->key)}});
    return {};
  }
  let_in(settings_.dry_run ? pod : with_sizes(pod, sizing.boosted));
  log_sizing(request, *vpa, sizing, settings_.dry_run);
  return {.patch = std::move(patch)};
}

Ruling Reviewer::review_vpa(Json request) const {
  const Json vpa = request["object"];
  JsonPatch patch(vpa);
  if (request["dryRun"].is_true() && vpa["metadata"]["annotations"][probe_annotation].text() == settings_.install) {
    if (settings_.synced()) {
      patch.annotate(probe_annotation, probe_answer);
    }
    return {.patch = patch.text()};
  }
  if (!settings_.scope.contains(request["namespace"].string())) {
    return {};
  }
  if (vpa["spec"].is_object() && !vpa["spec"]["updatePolicy"].present()) {
    patch.add("/spec/updatePolicy", R"({"updateMode":"Recreate"})");
  }
  return {.patch = patch.text(), .findings = validate_vpa(vpa, request["oldObject"])};
}

}  // namespace snug
