#pragma once

#include <map>

#include "controller/loops/context.h"
#include "controller/loops/recent_usage.h"
#include "updater/settings.h"

namespace snug {

/// Each workload's requests and limits, summed over its pods. So that sums over replicas and workloads are right, only
/// the leader reports, and a pod counts under one VPA.
class WorkloadMetrics {
 public:
  /// All of these outlive it.
  WorkloadMetrics(const Context& context, const UpdaterSettings& settings, const RecentUsage& usage);

  /// Counts anew what has changed. A forecast takes as long as a plan, which is too long for a scrape to hold up
  /// admission.
  Task<> refresh();

 private:
  struct Sums {
    Resources original;
    Resources in_force;
    Resources forecast;
    Resources target;  ///< Requests alone.
    bool current = false;
  };

  bool is_gone(const Key& key) const;
  Sums sums_of(const Vpa& vpa) const;
  void add_pods_without_vpa(const std::string& ns, std::map<Key, Sums>& sums) const;
  template <Unit U>
  void declare(const std::string& name, const std::string& help, Amounts Resources::* side);

  const Context& context_;
  const UpdaterSettings& settings_;
  const RecentUsage& usage_;
  std::size_t refreshes_ = 0;
  std::map<Key, Sums> sums_;  ///< By VPA. The empty name has the namespace's pods that have lost theirs.
};

}  // namespace snug
