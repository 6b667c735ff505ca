#include "controller/loops/pressure_events.h"

#include "cluster/cache/fields.h"

namespace snug {
namespace {

void read_eviction(Json event, const EvictionHandler& evicted) {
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
      evicted({.ns = pod["namespace"].string(), .name = pod["name"].string()}, containers[i], used->as<Bytes>(), *at);
    }
  }
}

}  // namespace

std::list<kube::Watch> watch_pressure_events(const Context& context, EvictionHandler evicted) {
  std::list<kube::Watch> watches;
  const auto follow = [&](std::string selector, kube::ObjectHandler each) {
    watches.emplace_back(context.executor, context.client,
                         kube::Collection{.path = kube::path_of("v1", context.scope.only, "events"),
                                          .field_selector = std::move(selector)},
                         kube::WatchHandlers{.changed = std::move(each)});
  };
  follow("reason=Evicted,involvedObject.kind=Pod",
         [evicted = std::move(evicted)](Json event) { read_eviction(event, evicted); });
  // A node's Events are in the namespace `default`, which an install for one namespace may not read.
  if (context.scope.only.empty()) {
    follow("reason=SystemOOM,involvedObject.kind=Node", [&cache = context.cache](Json event) {
      if (const auto at = event["lastTimestamp"].time()) {
        cache.note_system_oom(event["involvedObject"]["name"].string(), *at);
      }
    });
  }
  return watches;
}

}  // namespace snug
