#include "controller/loops/cache_check.h"

#include <algorithm>
#include <map>

#include "cluster/cache/decode.h"
#include "cluster/kube/watch.h"

namespace snug {

using namespace std::chrono_literals;

Task<bool> pods_are_current(const Context& context, std::string ns, OwnerRef target) {
  const Owner* owner = context.cache.owners.find(owner_key(ns, target));
  const Selector selector = owner && owner->selector ? *owner->selector : Selector{};
  const kube::Collection pods{
      .path = kube::path_of("v1", ns, "pods"), .label_selector = to_string(selector), .metadata_only = true};
  std::map<Key, std::string> versions;
  const kube::Listed listed = co_await kube::list(context.client, pods, [&versions](Json pod) {
    versions[decode_key(pod)] = pod["metadata"]["resourceVersion"].string();
  });
  const auto is_cached = [&](const auto& entry) {
    const Pod* pod = context.cache.pods.find(entry.first);
    return pod && !is_older_version(pod->resource_version, entry.second);
  };
  const auto exists = [&](const Pod* pod) {
    return versions.contains(pod->key) || is_older_version(listed.resource_version, pod->resource_version) ||
           !matches(selector, pod->labels);
  };
  // A watch that works is a moment behind too.
  for (const Instant deadline = steady_now() + 1s; listed.reply.ok() && steady_now() < deadline;) {
    if (std::ranges::all_of(versions, is_cached) && std::ranges::all_of(context.cache.pods_below(ns, target), exists)) {
      co_return true;
    }
    co_await sleep(50ms);
  }
  co_return false;
}

}  // namespace snug
