#include "cluster/cache/events.h"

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

/// Every built-in controller writes this Event, and Argo's and OpenKruise's do too.
void read_failed_create_event(Json event, Cache& cache) {
  const Json owner = event["involvedObject"];
  const std::string_view api_version = owner["apiVersion"].text();
  const std::size_t slash = api_version.find('/');
  const std::string group(slash == std::string_view::npos ? "" : api_version.substr(0, slash));
  const auto at =
      std::max({event["lastTimestamp"].time(), event["eventTime"].time(), event["series"]["lastObservedTime"].time()});
  // A CronJob creates no pods itself.
  if (at && owner["kind"].text() != "CronJob") {
    cache.note_failed_create(owner["namespace"].string(), {group, owner["kind"].string(), owner["name"].string()},
                             {*at, event["message"].string()});
  }
}

}  // namespace

std::vector<Feed> event_feeds(const Scope& scope, Cache& cache) {
  std::vector<Feed> feeds;
  const auto follow = [&](std::string selector, kube::ObjectHandler each) {
    feeds.push_back(event_feed(scope, std::move(selector), std::move(each)));
  };
  follow("reason=Evicted,involvedObject.kind=Pod", [&cache](Json event) { read_eviction_event(event, cache); });
  follow("reason=Killing,involvedObject.kind=Pod", [&cache](Json event) { read_killing_event(event, cache); });
  follow("reason=FailedCreate", [&cache](Json event) { read_failed_create_event(event, cache); });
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
