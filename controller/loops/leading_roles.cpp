#include "controller/loops/leading_roles.h"

#include "cluster/cache/lookup.h"
#include "controller/loops/wanted_pods.h"
#include "platform/log/log.h"

namespace snug {

using namespace std::chrono_literals;

namespace {

constexpr Duration casualties_count_for = 5min;

}  // namespace

LeadingRoles::LeadingRoles(const Context& context, const LeadingOptions& options, std::unique_ptr<UsageSource> source,
                           std::function<bool()> admission_works)
    : context_(context),
      options_(options),
      source_(std::move(source)),
      usage_(options_.recommender.settings.stale_after) {
  if (options_.recommend) {
    recommender_.emplace(context, options_.recommender);
  }
  if (options_.update) {
    updater_.emplace(
        context, options_.updater, usage_,
        UpdaterPeers{.admission_works = std::move(admission_works), .unpublished_advice = [this](const Key& vpa) {
                       return recommender_ ? recommender_->unpublished(vpa) : nullptr;
                     }});
    workload_metrics_.emplace(context, options_.updater, usage_);
    spawn(context.executor, update_forever());
  }
  spawn(context.executor, sample_forever());
  context.metrics.gauge("snug_usage_last_success_timestamp_seconds", "When usage was last read without an error.",
                        [this](const Report& report) {
                          if (last_good_sample_ && context_.active()) {
                            report({}, std::chrono::duration<double>(last_good_sample_->time_since_epoch()).count());
                          }
                        });
}

void LeadingRoles::leadership_changed() {
  if (recommender_) {
    recommender_->reset();
  }
  new_term_.notify();
}

bool LeadingRoles::alive() const {
  // A slow usage source or API server stretches a pass, and a restart would cure neither.
  const auto recent = [](Instant heartbeat, Duration interval) {
    return steady_now() - heartbeat < std::max<Duration>(5 * interval, 5min);
  };
  return recent(sampler_heartbeat_, options_.sampling_interval()) &&
         (!updater_ || recent(updater_heartbeat_, options_.updater.interval));
}

Task<> LeadingRoles::stop() {
  if (recommender_) {
    co_await recommender_->save_all();
  }
}

Task<> LeadingRoles::wait_until_active(Instant& heartbeat) const {
  for (heartbeat = steady_now(); !context_.active(); heartbeat = steady_now()) {
    co_await sleep(200ms);
  }
}

Task<> LeadingRoles::sample_forever() {
  Instant recommender_due;
  for (;;) {
    co_await wait_until_active(sampler_heartbeat_);
    if (recommender_ && !recommender_->started()) {
      co_await recommender_->start();
      recommender_due = {};
    }
    const Instant began = steady_now();
    UsageProblems problems = co_await sample();
    if (recommender_ && began >= recommender_due) {
      recommender_due = began + options_.recommender.interval - options_.sampling_interval() / 2;
      co_await recommender_->pass(std::move(problems), began);
    }
    co_await new_term_.wait(until(began + options_.sampling_interval()));
  }
}

/// New usage calls for a look at every VPA, and so does a pass. So a pass goes with the samples that come about its
/// time.
Task<> LeadingRoles::update_forever() {
  const Duration interval = options_.updater.interval;
  for (;;) {
    co_await wait_until_active(updater_heartbeat_);
    const Instant due = steady_now() + interval;
    co_await updater_->pass();
    co_await workload_metrics_->refresh();
    while (co_await new_usage_.wait(until(due + interval / 10)) && until(due) > options_.sampling_interval() / 2) {
      updater_->look_at_all();
    }
  }
}

Task<UsageProblems> LeadingRoles::sample() {
  const WantedPods wanted = co_await wanted_pods(context_.cache);
  const UsageSink sink = [&](const Key& key, const ByName<UsageSample>& samples) {
    const Pod* pod = context_.cache.pods.find(key);
    if (pod == nullptr || pod->phase != Phase::running) {
      return;
    }
    if (const Vpa* vpa = updater_ ? vpa_for(context_.cache, *pod) : nullptr) {
      for (const auto& [container, sample] : samples) {
        usage_.add(vpa->key, *pod, container, sample, now());
      }
    }
    if (recommender_) {
      recommender_->add_samples(key, samples);
    }
  };
  UsageProblems problems = co_await source_->read(wanted, sink);
  usage_.drop_stale(now());
  context_.cache.forget_casualties(now() - casualties_count_for);
  if (problems.empty()) {
    last_good_sample_ = now();
  } else {
    log::warning("could not read usage", {{"namespace", problems.begin()->first}, {"error", problems.begin()->second}});
  }
  new_usage_.notify();
  co_return problems;
}

}  // namespace snug
