#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "cluster/cache/cache.h"
#include "cluster/cache/scope.h"
#include "cluster/kube/watch.h"

namespace snug {

/// Brings custom resources into the cache as owners: the kinds that VPAs name, those that may stand between such a
/// target and its pods, and those whose rollouts need room in a quota. A kind that snug may not read only ends the
/// owner chain there.
class CustomOwners {
 public:
  CustomOwners(const Executor& executor, kube::Client client, Scope scope, Cache& cache);

  /// Why objects of that kind cannot be read.
  std::optional<std::string> problem(const OwnerRef& owner) const;

  /// As `rollouts.argoproj.io`, if a permission for that kind is missing.
  std::optional<std::string> forbidden(const OwnerRef& owner) const;

  /// Waits until each kind that the cache now calls for has been read with its scales, or has a problem. A kind that
  /// does not answer holds this up for half a minute at most.
  Task<> catch_up();

 private:
  using GroupKind = std::pair<std::string, std::string>;

  struct Kind {
    std::string api_version;
    std::string plural;
    bool scalable = false;
    std::unique_ptr<kube::Watch> watch;
    std::string problem;  ///< Of discovery.
    Instant ask_again;
  };

  bool settled() const;
  Task<> run();
  std::set<GroupKind> wanted_kinds() const;
  Task<> discover(GroupKind name);
  void follow(const GroupKind& name, Kind& kind);
  Task<> read_scales();

  kube::Client client_;
  Executor executor_;
  Scope scope_;
  Cache& cache_;
  std::map<GroupKind, Kind> kinds_;
  std::set<Key> unread_scales_;
  bool reading_scales_ = false;
  Signal changed_;
  /// The cache may outlive this, and keeps its listeners.
  std::shared_ptr<bool> alive_ = std::make_shared<bool>();
};

}  // namespace snug
