#include "cli/restore/courier.h"

#include <fmt/format.h>

#include "cli/output/text.h"
#include "cluster/cache/decode.h"
#include "controller/loops/requests.h"
#include "model/fit/quota.h"
#include "model/sizes.h"

namespace snug::restore {
namespace {

Totals less(const Totals& a, const Totals& b) {
  return {std::max(a.cpu - b.cpu, 0_m), std::max(a.memory - b.memory, 0_B)};
}

void recharge_quotas(Cache& cache, const Pod& before, const Pod& after) {
  std::vector<Quota> quotas;
  std::ranges::copy(cache.quotas.in(before.key.ns), std::back_inserter(quotas));
  for (Quota& quota : quotas) {
    if (!in_scope(before, quota)) {
      continue;
    }
    for (const auto side : {&Resources::requests, &Resources::limits}) {
      for_each_resource([&]<Unit U>(U) {
        (quota.used.*side).of<U>() =
            or_zero<U>(quota.used.*side) + or_zero<U>(charge_of(after).*side) - or_zero<U>(charge_of(before).*side);
      });
    }
    cache.quotas.put({before.key.ns, quota.name}, quota);
  }
}

/// As it would be once its kubelet had applied the resize.
Pod resized(const Pod& before, const Sizes& changes) {
  Pod pod = with_sizes(before, overlaid(sizes_of(before), changes));
  for (Container& container : pod.containers) {
    if (container.status.in_force) {
      container.status.in_force = container.resources;
    }
    container.status.allocated = container.resources.requests;
  }
  pod.resize_pending = pod.resize_in_progress = std::nullopt;
  pod.observed_generation = pod.generation;
  return pod;
}

}  // namespace

Task<> Courier::follow(Executor executor, std::string ns) {
  // The cache also has the pods of other namespaces, which take room on the nodes. So no list here erases anything.
  const auto pod_changed = [this](Json object) {
    Pod pod = decode_pod(object);
    const Pod* cached = cache_.pods.find(pod.key);
    if (cached == nullptr || is_older_version(cached->resource_version, pod.resource_version)) {
      cache_.pods.put(decode_key(object), std::move(pod));
    }
  };
  const kube::Watch& pods = watches_.emplace_back(
      executor, client_, kube::Collection{.path = kube::path_of("v1", ns, "pods")},
      kube::WatchHandlers{.changed = pod_changed,
                          .removed = [this](Json object) { cache_.pods.erase(decode_key(object)); },
                          .failed = [](const kube::Reply&) {}});
  watches_.emplace_back(
      executor, client_, kube::Collection{.path = kube::path_of("v1", ns, "resourcequotas")},
      kube::WatchHandlers{
          .changed = [this](Json object) { cache_.quotas.put(decode_key(object), decode_quota(object)); },
          .removed = [this](Json object) { cache_.quotas.erase(decode_key(object)); },
          .failed = [](const kube::Reply&) {}});
  while (!pods.is_open() && !pods.last_error()) {
    co_await sleep(std::chrono::milliseconds(10));
  }
  if (const auto& error = pods.last_error()) {
    throw std::runtime_error(output::printable(fmt::format(
        "no pod was resized, since pods cannot be watched: {}. {}", error->message,
        error->status == 403 ? "Ask an administrator for the role snug-operator of docs/way-back.md." : "Try again.")));
  }
}

Task<std::optional<Execution>> Courier::carry_out(Action action) {
  const Pod* cached = cache_.pods.find(action.pod);
  if (cached == nullptr) {
    co_return std::nullopt;
  }
  const Pod pod = *cached;
  const Totals growth = less(total_requests(with_sizes(pod, action.to)), scheduled_requests(pod));
  Totals& claimed = claimed_[pod.node];
  if (const Node* node = cache_.node(pod.node);
      node != nullptr && !covers(less(room_on(*node).amounts, claimed), growth)) {
    co_return std::nullopt;
  }
  claimed = {claimed.cpu + growth.cpu, claimed.memory + growth.memory};
  Execution execution(std::move(action), now());
  while (auto call = execution.next()) {
    if (client_.read_only() && (!call->dry_run || pretended_.contains(pod.uid))) {
      pretend(execution, *call);
    } else {
      co_await send(execution, std::move(*call), pod);
    }
  }
  claimed = less(claimed, growth);
  co_return execution;
}

Task<> Courier::send(Execution& execution, Call call, const Pod& pod) {
  if (client_.read_only()) {
    // No watch would bring the version that a conflict calls for.
    call.resource_version.clear();
  }
  const kube::Reply reply = co_await client_.send(request_for(call, pod));
  std::optional<Pod> returned;
  if (reply.ok()) {
    returned = decode_pod(reply.json().root());
  }
  execution.answer({.status = status_of(reply), .message = reply.message, .pod = returned ? &*returned : nullptr});
  const Pod* cached = cache_.pods.find(pod.key);
  if (returned && !call.dry_run) {
    put_reply(cache_.pods, std::move(*returned));
  } else if (reply.status == 404 && execution.result() == Execution::Result::stale && cached != nullptr &&
             cached->uid == pod.uid) {
    cache_.pods.erase(pod.key);
  }
}

void Courier::pretend(Execution& execution, const Call& call) {
  const Pod before = *cache_.pods.find(call.pod);
  Pod after = call.kind == Call::Kind::resize ? resized(before, call.sizes) : before;
  if (call.kind == Call::Kind::annotate) {
    after.record = call.record;
  } else if (!call.dry_run) {
    pretended_.insert(before.uid);
    recharge_quotas(cache_, before, after);
  }
  execution.answer({.pod = &after});
  if (!call.dry_run) {
    cache_.pods.put(before.key, std::move(after));
  }
}

}  // namespace snug::restore
