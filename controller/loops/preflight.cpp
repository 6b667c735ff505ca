#include "controller/loops/preflight.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <stdexcept>

#include "cluster/cache/fields.h"
#include "platform/log/log.h"

namespace snug {
namespace {

constexpr std::string_view apply_crds = "kubectl apply --server-side --force-conflicts -f crds/";

void require_resource(Json discovery, std::string_view name, std::string_view complaint) {
  if (std::ranges::none_of(discovery["resources"].items(),
                           [&](Json served) { return served["name"].text() == name; })) {
    throw std::runtime_error(
        fmt::format("{} (the cluster serves no {}). Apply snug's CRDs: {}", complaint, name, apply_crds));
  }
}

std::vector<std::string> missing_features(Json schema) {
  const Json spec = schema["properties"]["spec"]["properties"];
  const auto modes = decode_strings(spec["updatePolicy"]["properties"]["updateMode"]["enum"]);
  std::vector<std::string> missing;
  for (const char* mode : {"InPlaceOrRecreate", "InPlace"}) {
    if (!modes.empty() && std::ranges::find(modes, mode) == modes.end()) {
      missing.push_back(fmt::format("updateMode {}", mode));
    }
  }
  if (!spec["startupBoost"].present()) {
    missing.emplace_back("startupBoost");
  }
  if (!spec["updatePolicy"]["properties"]["evictAfterOOMSeconds"].present()) {
    missing.emplace_back("per-VPA settings");
  }
  return missing;
}

/// Anyone may read the published schema, so this needs no right to read CRDs.
Task<> warn_of_old_crds(kube::Client client) {
  const JsonDocument api = (co_await client.send(kube::get("/openapi/v3/apis/autoscaling.k8s.io/v1"))).json();
  const Json schema = api["components"]["schemas"]["io.k8s.autoscaling.v1.VerticalPodAutoscaler"];
  if (const auto missing = missing_features(schema); schema.present() && !missing.empty()) {
    log::warning("the VerticalPodAutoscaler CRD is too old for some features",
                 {{"missing", fmt::to_string(fmt::join(missing, ", "))}, {"fix", apply_crds}});
  }
}

}  // namespace

Task<> check_cluster(kube::Client client) {
  const kube::Reply reply = co_await client.send(kube::get("/apis/autoscaling.k8s.io/v1"));
  if (!reply.ok() && reply.status != 404) {
    throw std::runtime_error(reply.describe());
  }
  const JsonDocument discovery = reply.json();
  require_resource(discovery.root(), "verticalpodautoscalers", "the VerticalPodAutoscaler CRD is missing");
  require_resource(discovery.root(), "verticalpodautoscalercheckpoints", "the checkpoint CRD is missing");
  require_resource(discovery.root(), "verticalpodautoscalers/status", "the VerticalPodAutoscaler CRD is too old");
  co_await warn_of_old_crds(client);
}

Task<std::optional<int>> read_minor_version(kube::Client client) {
  const JsonDocument version = (co_await client.send(kube::get("/version"))).json();
  // An emulated version is the one whose API is served. Managed clusters say "33+".
  const std::string_view text = version[version["emulationMinor"].present() ? "emulationMinor" : "minor"].text();
  int minor = 0;
  const bool read = std::from_chars(text.begin(), text.end(), minor).ec == std::errc{};
  co_return read ? std::optional(minor) : std::nullopt;
}

}  // namespace snug
