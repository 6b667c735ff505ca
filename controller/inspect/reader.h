#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "controller/inspect/snapshot.h"
#include "controller/kube/config.h"
#include "controller/usage/prometheus_history.h"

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
};

/// Adds to the current group first, and then its own groups.
void declare_flags(Flags& flags, Options& options);

/// `surroundings` adds all that `fit` and the updater look at.
enum class Depth : std::uint8_t { workloads, surroundings };

/// Throws, saying what to do, unless pods and VPAs can be read. Anything else that fails is a warning.
void read_cluster(const Options& options, Depth depth, Snapshot& snapshot);

/// Reads the past of these VPAs' targets, if there is an address. False, with a warning, if a query failed.
bool read_past(const Options& options, const std::vector<const Vpa*>& vpas, Snapshot& snapshot);

/// Writes the warnings to standard error, and `text` to standard output.
void print(const Snapshot& snapshot, const std::string& text);

/// The names of the VPAs or the namespaces, for completion. Empty if they cannot be read at once.
std::vector<std::string> vpa_names(const Options& options);
std::vector<std::string> namespace_names(const Options& options);

}  // namespace snug::inspect
