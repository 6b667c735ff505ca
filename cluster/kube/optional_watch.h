#pragma once

#include <optional>

#include "cluster/kube/watch.h"

namespace snug::kube {

/// Follows a collection whose CRD may be missing, and may come and go. While it is missing, the collection is empty.
/// It must outlive the executor's tasks.
class OptionalWatch {
 public:
  OptionalWatch(const Executor& executor, Client client, Collection collection, WatchHandlers handlers);
  OptionalWatch(const OptionalWatch&) = delete;
  OptionalWatch& operator=(const OptionalWatch&) = delete;

  /// It has once been listed, found missing, or forbidden.
  bool settled() const;
  /// False too while the kind exists and may not be read.
  bool fresh() const { return missing_ || (watch_ && watch_->fresh()); }

 private:
  Task<> follow(Executor executor);

  Client client_;
  Collection collection_;
  WatchHandlers handlers_;
  std::optional<Watch> watch_;
  bool missing_ = false;
  bool settled_ = false;
};

}  // namespace snug::kube
