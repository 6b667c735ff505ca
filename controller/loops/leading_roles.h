#pragma once

#include <memory>
#include <optional>

#include "cluster/usage/source.h"
#include "controller/loops/context.h"
#include "controller/loops/recent_usage.h"
#include "controller/loops/recommender_loop.h"
#include "controller/loops/updater_loop.h"
#include "controller/loops/workload_metrics.h"

namespace snug {

struct LeadingOptions {
  bool recommend = true;
  bool update = true;
  RecommenderOptions recommender;
  UpdaterSettings updater;

  /// Both roles share the samples.
  Duration sampling_interval() const {
    return std::min(recommend ? recommender.interval : Duration::max(), update ? updater.interval : Duration::max());
  }
};

/// The roles that only the leader plays, and the clock that drives their passes.
class LeadingRoles {
 public:
  /// `options` outlives it.
  LeadingRoles(const Context& context, const LeadingOptions& options, std::unique_ptr<UsageSource> source,
               std::function<bool()> admission_works);

  /// To be called whenever leadership is won or lost.
  void leadership_changed();

  /// Evictions that waited for admission can go ahead.
  void admission_recovered() { updater_->look_at_all(); }

  /// Only with the recommender.
  bool has_taken_over(const Vpa& heir, const Vpa& enrolled) const {
    return recommender_->has_taken_over(heir, enrolled);
  }

  /// False if a loop has been stuck for long.
  bool alive() const;

  Task<> stop();

 private:
  Task<> sample_forever();
  Task<> update_forever();
  Task<> wait_until_active(Instant& heartbeat) const;
  Task<UsageProblems> sample();

  const Context& context_;
  const LeadingOptions& options_;
  std::unique_ptr<UsageSource> source_;
  RecentUsage usage_;
  std::optional<RecommenderLoop> recommender_;
  std::optional<UpdaterLoop> updater_;
  std::optional<WorkloadMetrics> workload_metrics_;
  Signal new_term_;
  Signal new_usage_;
  Instant sampler_heartbeat_ = steady_now();
  Instant updater_heartbeat_ = steady_now();
  std::optional<Time> last_good_sample_;
};

}  // namespace snug
