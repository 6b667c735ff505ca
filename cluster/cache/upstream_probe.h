#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "cluster/cache/cache.h"
#include "cluster/kube/client.h"

namespace snug {

/// Keeps `Cache::upstream_namespaces` current. Upstream sizes and evicts pods where its webhook is registered, for as
/// long as its admission controller renews its lease.
class UpstreamProbe {
 public:
  /// `leases` are looked at besides the default one. One without a namespace is looked for where upstream puts its own.
  UpstreamProbe(const Executor& executor, kube::Client client, Cache& cache, Duration period, std::vector<Key> leases);

  bool synced() const { return synced_; }

 private:
  /// The later, the more it says.
  enum class Lease : std::uint8_t { missing, lapsed, live };

  Task<> run(Duration period);
  /// Empty if the server did not answer.
  Task<std::optional<std::vector<Selector>>> live_webhooks();
  Task<std::optional<Lease>> lease_of(std::string webhook_namespace);
  Task<std::optional<Lease>> read_lease(Key key);

  kube::Client client_;
  Cache& cache_;
  std::vector<Key> leases_;
  std::map<Key, std::pair<Time, Time>> renewals_;  ///< Each lease's `renewTime`, and the same by snug's clock.
  std::set<std::string> warned_of_;                ///< The configurations whose lease is missing.
  bool synced_ = false;
};

}  // namespace snug
