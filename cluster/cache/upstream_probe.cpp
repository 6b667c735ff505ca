#include "cluster/cache/upstream_probe.h"

#include <algorithm>

#include "cluster/cache/fields.h"
#include "cluster/kube/ownership.h"
#include "platform/log/log.h"

namespace snug {
namespace {

/// Upstream's updater stops this long after the last renewal.
constexpr Duration lease_timeout = std::chrono::minutes(1);

bool is_snugs(Json object) {
  const Json labels = object["metadata"]["labels"];
  return labels[managed_by_label].text() == "snug" || labels["app.kubernetes.io/name"].text() == "snug";
}

}  // namespace

UpstreamProbe::UpstreamProbe(const Executor& executor, kube::Client client, Cache& cache, Duration period,
                             std::vector<Key> leases)
    : client_(std::move(client)), cache_(cache), leases_(std::move(leases)) {
  leases_.push_back({.name = "vpa-admission-controller"});
  spawn(executor, run(period));
}

Task<> UpstreamProbe::run(Duration period) {
  for (;; co_await sleep(period)) {
    auto live = co_await live_webhooks();
    if (!live) {
      continue;
    }
    if (!live->empty() && cache_.upstream_namespaces.empty()) {
      log::warning("upstream's autoscaler is running; snug changes no pod in the namespaces that its webhook covers");
    } else if (live->empty() && !cache_.upstream_namespaces.empty()) {
      log::info("upstream's autoscaler has stopped");
    }
    cache_.upstream_namespaces = std::move(*live);
    synced_ = true;
  }
}

Task<std::optional<std::vector<Selector>>> UpstreamProbe::live_webhooks() {
  const kube::Reply reply = co_await client_.send(
      kube::get(kube::path_of("admissionregistration.k8s.io/v1", "", "mutatingwebhookconfigurations")));
  if (reply.transient()) {
    co_return std::nullopt;
  }
  std::vector<Selector> live;
  const JsonDocument list = reply.json();
  for (const Json configuration : list["items"].items()) {
    for (const Json webhook : configuration["webhooks"].items()) {
      if (webhook["name"].text() != "vpa.k8s.io" || is_snugs(configuration)) {
        continue;
      }
      const Json service = webhook["clientConfig"]["service"];
      const auto lease = co_await lease_of(service.present() ? service["namespace"].string() : "kube-system");
      if (!lease) {
        co_return std::nullopt;
      }
      const std::string name = configuration["metadata"]["name"].string();
      if (lease != Lease::missing) {
        warned_of_.erase(name);
      } else if (warned_of_.insert(name).second) {
        log::warning(
            "upstream's webhook is registered but its Lease is not found, so snug acts as if upstream had stopped",
            {{"configuration", name},
             {"fix", "if upstream still runs, name its Lease with --upstream-leases; else delete the configuration"}});
      }
      if (lease == Lease::live) {
        live.push_back(decode_label_selector(webhook["namespaceSelector"]).value_or(Selector{}));
      }
    }
  }
  co_return live;
}

/// Upstream keeps its lease in its own namespace, or in kube-system if it is not told which that is.
Task<std::optional<UpstreamProbe::Lease>> UpstreamProbe::lease_of(std::string webhook_namespace) {
  Lease best = Lease::missing;
  for (const Key& named : leases_) {
    Key key = named;
    key.ns = named.ns.empty() ? webhook_namespace : named.ns;
    std::optional<Lease> lease = co_await read_lease(key);
    if (lease == Lease::missing && named.ns.empty() && key.ns != "kube-system") {
      key.ns = "kube-system";
      lease = co_await read_lease(key);
    }
    if (!lease) {
      co_return std::nullopt;
    }
    best = std::max(best, *lease);
  }
  co_return best;
}

Task<std::optional<UpstreamProbe::Lease>> UpstreamProbe::read_lease(Key key) {
  const kube::Reply reply =
      co_await client_.send(kube::get(kube::path_of("coordination.k8s.io/v1", key.ns, "leases", key.name)));
  if (reply.transient()) {
    co_return std::nullopt;
  }
  const JsonDocument lease = reply.json();
  const auto renewed = lease["spec"]["renewTime"].time();
  if (!renewed || lease["spec"]["holderIdentity"].text().starts_with(holder_prefix)) {
    co_return reply.ok() ? Lease::lapsed : Lease::missing;
  }
  // A renewal that snug has seen happen counts from then, whatever upstream's clock says.
  auto& [stamp, seen] = renewals_.try_emplace(key, *renewed, std::min(*renewed, now())).first->second;
  if (*renewed > stamp) {
    seen = now();
  } else if (*renewed < stamp) {
    seen = std::min(*renewed, now());
  }
  stamp = *renewed;
  co_return now() - seen < lease_timeout ? Lease::live : Lease::lapsed;
}

}  // namespace snug
