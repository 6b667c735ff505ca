#pragma once

#include <string>
#include <vector>

#include "cluster/kube/config.h"
#include "cluster/usage/prometheus_history.h"

namespace snug::inspect {

/// The exit codes beyond success, failure and wrong usage.
inline constexpr int exit_incomplete = 3;
inline constexpr int exit_needs_attention = 4;

/// The flags that both commands take.
struct Options {
  kube::ConnectionFlags connection;
  std::string ns;
  bool all_namespaces = false;
  Selector selector;
  std::string snug_namespace;
  std::vector<std::string> run_flags;
  PrometheusOptions prometheus{.address = "", .timeout = std::chrono::minutes(1)};
  HistoryOptions history;
  bool reads_usage = true;  ///< With checkpoints. A command that judges no size needs neither.
  bool keeps_pod_templates = false;
};

/// `-n`, `-A` and `-l` in the current group, and then the connection's group.
void declare_scope_flags(Flags& flags, Options& options);

/// Adds to the current group first, and then its own groups.
void declare_flags(Flags& flags, Options& options);

/// Empty for all namespaces.
std::string namespace_of(const Options& options, const kube::Config& config);

}  // namespace snug::inspect
