#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "cli/restore/courier.h"
#include "updater/restore.h"

namespace snug::restore {

/// What all the workloads of one restore share.
struct Setting {
  const Cache& cache;
  Settings flags;
  UpdaterSettings updater;
  Time started;
};

/// The restore of one workload.
class Job {
 public:
  Job(const Vpa& vpa, const Setting& setting);

  /// Plans once, and carries out as much of that as it can while the plan is fresh. True if anything was written.
  Task<bool> step(Courier& courier);

  /// Nothing more can be done for it.
  bool is_over() const { return over_; }

  const Vpa& vpa() const { return stored_; }
  const WorkloadRecord& record() const { return vpa_.record; }
  /// The pods that were below their template at the start, and the latest plan.
  const std::vector<BelowTemplate>& at_start() const { return at_start_; }
  const RestorePlan& latest() const { return latest_; }

 private:
  /// False while someone else is about to resize one of the pods.
  bool plan_again();
  Pod as_planned(Pod pod);
  bool has_given_up(const std::string& uid) const;

  const Setting& setting_;
  Vpa stored_;
  Vpa vpa_;
  RestorePlan latest_;
  std::vector<BelowTemplate> at_start_;
  ByName<Failures> failures_;                      ///< By UID. The pod's record cannot tell of a failure to write it.
  ByName<std::vector<Refusal>> earlier_refusals_;  ///< By UID: what each pod had when it was first seen.
  Time progressed_;
  bool over_ = false;
};

/// Runs them side by side until all are over, and tells `finished` of each at once.
Task<> run_jobs(std::span<Job> jobs, Courier& courier, std::function<void(const Job&)> finished);

}  // namespace snug::restore
