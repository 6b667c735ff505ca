#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "controller/loops/conditions.h"
#include "controller/loops/context.h"
#include "controller/telemetry/events.h"
#include "updater/execution.h"
#include "updater/plan.h"

namespace snug {

/// Tells what the updater does and declines to do: in the log, in Events and in metrics.
class UpdaterReport {
 public:
  explicit UpdaterReport(const Context& context);

  void planned(const Workload& workload, const Plan& plan, const std::vector<Finding>& findings);
  void executed(const Key& vpa, const Execution& execution);

  /// For a dry run. Each action is told once, though every plan repeats it.
  void would_carry_out(const Key& vpa, const Plan& plan);

  void begin_pass();
  void forget(const Key& vpa);

  const Distribution steps;

 private:
  /// What the last plan and the current pass found for one VPA.
  struct Tally {
    std::string uid;
    UpdateMode mode{};
    int pods = 0;
    int evictable = 0;
    int resizable = 0;
    int evicted = 0;
    int resized = 0;
    std::set<Reason> held;
    std::map<Reason, Time> announced;
    std::set<std::tuple<std::string, Action::Kind, Reason>> foretold;
    std::vector<std::string> differences;
  };

  void add_gauge(const std::string& name, const std::string& help, int Tally::* field, bool by_mode, bool count_vpas);
  void refused(const Key& vpa, Tally& tally, const Finding& finding);
  void acted(const Key& vpa, const Action& action, std::string_view message);
  void failed(const Key& vpa, const Action& action, const Hold& problem);
  Labels upstream_labels(const Key& vpa, bool with_mode);

  const Context& context_;
  Events events_;
  ByKey<Tally> tallies_;
  Counter actions_;
  Counter refusals_;
  Counter evictions_;
  Counter failed_evictions_;
  Counter resizes_;
  Counter failed_resizes_;
  Counter infeasible_skips_;
};

}  // namespace snug
