#pragma once

#include <functional>

#include "cluster/cache/cache.h"
#include "cluster/cache/feeds.h"
#include "cluster/cache/scope.h"
#include "cluster/kube/client.h"
#include "controller/telemetry/metrics.h"
#include "model/settings.h"

namespace snug {

/// What the loops share. All of it outlives them.
struct Context {
  Executor executor;
  kube::Client client;  ///< It writes only while this replica leads.
  Scope scope;
  const Settings& settings;
  Cache& cache;
  const Feeds& feeds;
  Metrics& metrics;
  /// This replica leads, and its cache is filled.
  std::function<bool()> active;

  bool dry_run() const { return client.read_only(); }
};

}  // namespace snug
