#include "cluster/cache/pressure_events.h"

#include "cluster/cache/fields.h"

namespace snug {
namespace {

void read_eviction_event(Json event, Cache& cache) {
  const Json annotations = event["metadata"]["annotations"];
  const auto containers = split_list(annotations["offending_containers"].text());
  const auto usages = split_list(annotations["offending_containers_usage"].text());
  const auto starved = split_list(annotations["starved_resource"].text());
  const auto at = event["metadata"]["creationTimestamp"].time();
  // The kubelet names the resource once, however many containers offend.
  if (!at || usages.size() != containers.size() || (starved.size() != containers.size() && starved.size() != 1)) {
    return;
  }
  const Json pod = event["involvedObject"];
  for (std::size_t i = 0; i < containers.size(); ++i) {
    const auto used = Quantity::parse(usages[i]);
    if (used && starved[i % starved.size()] == "memory") {
      cache.note_eviction({.pod = {.ns = pod["namespace"].string(), .name = pod["name"].string()},
                           .uid = pod["uid"].string(),
                           .container = std::string(containers[i]),
                           .used = used->as<Bytes>(),
                           .at = *at});
    }
  }
}

/// The kubelet gives this reason whenever it stops a container, so only the message tells why.
void read_killing_event(Json event, const Cache& cache) {
  const std::string_view message = event["message"].text();
  const bool by_probe = message.find(" failed liveness probe") != std::string_view::npos ||
                        message.find(" failed startup probe") != std::string_view::npos;
  const Json pod = event["involvedObject"];
  const std::string_view path = pod["fieldPath"].text();  // Such as `spec.containers{app}`.
  const std::size_t brace = path.find('{');
  const auto at = event["lastTimestamp"].time();
  if (by_probe && at && brace != std::string_view::npos && path.ends_with('}') && cache.on_probe_kill) {
    cache.on_probe_kill({.pod = {.ns = pod["namespace"].string(), .name = pod["name"].string()},
                         .uid = pod["uid"].string(),
                         .container = std::string(path.substr(brace + 1, path.size() - brace - 2)),
                         .at = *at});
  }
}

}  // namespace

std::vector<Feed> pressure_feeds(const Scope& scope, Cache& cache) {
  std::vector<Feed> feeds;
  const auto follow = [&](std::string selector, kube::ObjectHandler each) {
    feeds.push_back(event_feed(scope, std::move(selector), std::move(each)));
  };
  follow("reason=Evicted,involvedObject.kind=Pod", [&cache](Json event) { read_eviction_event(event, cache); });
  follow("reason=Killing,involvedObject.kind=Pod", [&cache](Json event) { read_killing_event(event, cache); });
  // A node's Events are in the namespace `default`, which an install for one namespace may not read.
  if (scope.only.empty()) {
    follow("reason=SystemOOM,involvedObject.kind=Node", [&cache](Json event) {
      if (const auto at = event["lastTimestamp"].time()) {
        cache.note_system_oom(event["involvedObject"]["name"].string(), *at);
      }
    });
  }
  return feeds;
}

}  // namespace snug
