#pragma once

#include <list>
#include <optional>
#include <string>

#include "cluster/cache/cache.h"
#include "cluster/cache/custom_owners.h"
#include "cluster/cache/scope.h"
#include "cluster/cache/upstream_probe.h"
#include "cluster/kube/optional_watch.h"
#include "cluster/kube/watch.h"

namespace snug {

/// One collection, and the way from its objects into the cache.
struct Feed {
  kube::Collection collection;
  kube::WatchHandlers handlers;
  bool may_be_missing = false;  ///< Its CRD need not be installed.
};

/// All that the cache has, but for custom owners and Events.
std::vector<Feed> feeds_of(const Scope& scope, Cache& cache);

/// The Events that match a field selector. `each` hears of one again whenever its count rises, and after an outage.
Feed event_feed(const Scope& scope, std::string field_selector, kube::ObjectHandler each);

/// Why the VPA's target cannot be found.
std::optional<std::string> target_problem(const Cache& cache, const CustomOwners& custom_owners, const Vpa& vpa);

/// The watches that fill the cache.
class Feeds {
 public:
  Feeds(const Executor& executor, const kube::Client& client, const Scope& scope, Cache& cache);

  void look_for_upstream(const Executor& executor, const kube::Client& client, Duration period,
                         std::vector<Key> leases);

  void watch_own_webhook(const Executor& executor, const kube::Client& client, const std::string& name);

  void watch_events(const Executor& executor, const kube::Client& client, const Scope& scope);

  /// Every kind has been listed once, custom owners included.
  bool synced() const { return synced_; }

  /// No watch is known to be behind. Nothing is disrupted otherwise.
  bool fresh() const;

  /// What keeps a watch from working.
  std::optional<std::string> problem() const;

  std::optional<std::string> target_problem(const Vpa& vpa) const;

 private:
  bool fixed_kinds_listed() const;
  Task<> await_first_lists();

  Cache& cache_;
  std::list<kube::Watch> watches_;
  std::list<kube::OptionalWatch> optional_watches_;
  std::list<kube::Watch> event_watches_;
  std::optional<kube::Watch> webhook_watch_;
  CustomOwners custom_owners_;
  std::optional<UpstreamProbe> upstream_;
  bool synced_ = false;
};

}  // namespace snug
