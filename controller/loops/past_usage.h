#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "cluster/usage/prometheus_history.h"
#include "controller/loops/context.h"
#include "controller/loops/key_queue.h"
#include "recommender/history.h"

namespace snug {

PodSituation situation_of(const Cache& cache, const Vpa& vpa, const Pod& pod);

/// The pods, present or gone, whose usage is the VPA's.
PodsOfWorkload pods_of(const Cache& cache, const Vpa& vpa);

/// Adds the past of those containers that the workload still has.
void add_past(const Cache& cache, const Vpa& vpa, PastUsage past, History& history);

/// Fills each VPA's history from Prometheus, once it has any. It has its own queue, so a slow query delays no other
/// work.
class PastUsageLoader {
 public:
  struct Progress {
    bool read = false;
    /// The first try is under way, and not yet late.
    bool expected_soon = false;
    std::string problem;
    std::string not_found;  ///< What was looked for, while Prometheus has none of it.
  };

  /// `progressed` hears of each VPA for which a try has ended.
  PastUsageLoader(const Context& context, PrometheusOptions connection, HistoryOptions options,
                  std::function<void(const Key&)> progressed);

  /// The first call for a history starts the work, which is tried until it succeeds or the history is dropped.
  Progress fill(const Key& vpa, const std::shared_ptr<History>& history);

  void forget_dropped();

 private:
  struct Job {
    std::weak_ptr<History> history;
    Instant asked;
    bool read = false;
    std::string problem;
    std::string not_found;
  };

  Task<Next> load(Key key);

  const Context& context_;
  PrometheusHistory prometheus_;
  std::function<void(const Key&)> progressed_;
  std::map<Key, Job> jobs_;
  KeyQueue queue_;
};

}  // namespace snug
