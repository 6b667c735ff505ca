#pragma once

#include <list>
#include <map>
#include <set>
#include <string>

#include "cluster/cache/cache.h"
#include "cluster/kube/watch.h"
#include "updater/execution.h"

namespace snug::restore {

/// Carries actions out, and keeps the cache up to date with them. With a read-only client the server only judges each
/// resize, and the cache alone is changed.
class Courier {
 public:
  Courier(kube::Client client, Cache& cache) : client_(std::move(client)), cache_(cache) {}

  /// Watches the pods and quotas of `ns`, or of all namespaces. Throws, saying what to do, if pods cannot be watched.
  Task<> follow(Executor executor, std::string ns);

  /// Empty if the pod has gone, or other resizes have taken the room on its node since the plan was made.
  Task<std::optional<Execution>> carry_out(Action action);

 private:
  Task<> send(Execution& execution, Call call, const Pod& pod);
  void pretend(Execution& execution, const Call& call);

  kube::Client client_;
  Cache& cache_;
  std::list<kube::Watch> watches_;
  ByName<Totals> claimed_;           ///< By node: what the resizes that are being sent will take.
  std::set<std::string> pretended_;  ///< The UIDs of the pods whose size only the cache has.
};

}  // namespace snug::restore
