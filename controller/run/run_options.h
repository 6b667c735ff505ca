#pragma once

#include <string>
#include <vector>

#include "cluster/cache/scope.h"
#include "cluster/kube/config.h"
#include "cluster/kube/leader.h"
#include "cluster/usage/options.h"
#include "controller/admission/options.h"
#include "controller/loops/leading_roles.h"
#include "platform/flags/flags.h"

namespace snug {

/// Everything that the flags of `snug run` set.
struct RunOptions {
  std::vector<std::string> roles{"recommender", "updater", "admission"};
  bool admit = true;
  bool dry_run = false;
  std::string address;
  int verbosity = 4;
  Scope scope;
  std::vector<Totals> larger_nodes;
  std::vector<Key> upstream_leases;
  Duration usage_stale_after{};

  kube::ConnectionFlags connection;
  kube::LeaderOptions election;
  LeadingOptions leading;
  UsageOptions usage;
  std::string storage = "checkpoint";
  AdmissionOptions admission;

  /// What all roles obey. The recommender's settings extend them.
  Settings& settings() { return leading.recommender.settings; }
};

void declare_run_flags(Flags& flags, RunOptions& options);

/// Fills in what follows from other flags. Throws `std::invalid_argument` where flags contradict each other.
void complete(RunOptions& options, const Flags& flags);

/// Sets the level, and warns of the flags that mean nothing to snug.
void start_logging(const RunOptions& options, const Flags& flags);

}  // namespace snug
