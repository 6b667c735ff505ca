#pragma once

#include <functional>
#include <map>

#include "controller/loops/context.h"
#include "controller/loops/key_queue.h"
#include "controller/loops/recent_usage.h"
#include "controller/loops/updater_report.h"
#include "controller/loops/vpa_write.h"
#include "recommender/advice.h"
#include "updater/disruption_limit.h"

namespace snug {

/// What the updater asks of the other roles.
struct UpdaterPeers {
  std::function<bool()> admission_works;
  /// In a dry run, the advice that stands in for the VPA's status; else null.
  std::function<const Advice*(const Key& vpa)> unpublished_advice;
};

/// Plans each workload whenever anything about it changes, and carries the plan out.
class UpdaterLoop {
 public:
  UpdaterLoop(const Context& context, const UpdaterSettings& settings, const RecentUsage& usage, UpdaterPeers peers);

  /// For a change that concerns every VPA, such as new usage.
  void look_at_all();

  /// The same, timed and waited for.
  Task<> pass();

 private:
  struct Decision {
    Plan plan;
    std::vector<Finding> findings;
    bool has_leftovers = false;
  };

  struct Executed {
    Written written{};
    bool done = false;
  };

  void look_for_leftovers(const std::string& ns);
  void look_at_leftovers(const Pod& pod);
  const Vpa* find(const Key& key) const;
  void forget(const Key& key);
  Task<Next> reconcile(Key key);
  Decision decide(const Vpa& vpa, bool pods_current = true);
  Task<Written> carry_out(Key key, const Plan& plan);
  Task<Executed> execute(Key key, Action action);
  Task<> send(Execution& execution, Call call, const Pod& planned_for);
  Task<Written> publish(Key key, std::vector<Finding> findings);

  const Context& context_;
  const UpdaterSettings& settings_;
  const RecentUsage& usage_;
  UpdaterPeers peers_;
  DisruptionLimit limit_;
  UpdaterReport report_;
  std::map<Key, Vpa> stand_ins_;  ///< For workloads that have leftovers, and no VPA.
  ByKey<Time> published_;
  std::map<Key, Finding> failures_;  ///< From an action's failure until the end of its plan.
  KeyQueue queue_;
};

}  // namespace snug
