#pragma once

#include <optional>
#include <string>
#include <utility>

#include "cluster/cache/cache.h"
#include "cluster/kube/client.h"

namespace snug {

/// Keeps `Cache::upstream_namespaces` current. Upstream sizes and evicts pods where its webhook is registered, for as
/// long as its admission controller renews its lease.
class UpstreamProbe {
 public:
  UpstreamProbe(const Executor& executor, kube::Client client, Cache& cache, Duration period);

  bool synced() const { return synced_; }

 private:
  Task<> run(Duration period);
  /// Empty if the server did not answer.
  Task<std::optional<std::vector<Selector>>> live_webhooks();
  Task<std::optional<bool>> lease_is_live(std::string ns);

  kube::Client client_;
  Cache& cache_;
  ByName<std::pair<Time, Time>> renewals_;  ///< By namespace: the lease's `renewTime`, and the same by snug's clock.
  bool synced_ = false;
};

}  // namespace snug
