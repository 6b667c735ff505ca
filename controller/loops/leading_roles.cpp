#include "controller/loops/leading_roles.h"

#include "cluster/cache/lookup.h"
#include "platform/log/log.h"

namespace snug {

using namespace std::chrono_literals;

namespace {

constexpr Duration casualties_count_for = 5min;

WantedPod wanted_pod(const Pod& pod, const Owner* target) {
  const auto limited = [](const Container& each) { return resources_in_force(each).limits.cpu.has_value(); };
  return {.key = pod.key,
          .node = pod.node,
          .selector = target && target->selector ? to_string(*target->selector) : "",
          .has_cpu_limit = std::ranges::any_of(pod.containers, limited)};
}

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

Task<> LeadingRoles::update_forever() {
  for (;;) {
    co_await wait_until_active(updater_heartbeat_);
    const Instant due = steady_now() + options_.updater.interval;
    co_await updater_->pass();
    co_await workload_metrics_->refresh();
    co_await sleep(until(due));
  }
}

std::vector<WantedPod> LeadingRoles::wanted_pods() const {
  std::vector<WantedPod> wanted;
  for (const auto& [key, pod] : context_.cache.pods.all()) {
    if (const auto vpas = context_.cache.vpas_above(key.ns, pod.owner); pod.phase == Phase::running && !vpas.empty()) {
      wanted.push_back(wanted_pod(pod, context_.cache.owners.find(owner_key(key.ns, vpas.front()->target_ref))));
    }
  }
  return wanted;
}

Task<UsageProblems> LeadingRoles::sample() {
  const std::vector<WantedPod> wanted = wanted_pods();
  const UsageSink sink = [&](const Key& pod, std::string_view container, const UsageSample& sample) {
    if (!std::ranges::binary_search(wanted, pod, {}, &WantedPod::key)) {
      return;
    }
    if (updater_) {
      const Pod* cached = context_.cache.pods.find(pod);
      if (const Vpa* vpa = cached ? vpa_for(context_.cache, *cached) : nullptr) {
        usage_.add(vpa->key, pod, container, sample, now());
      }
    }
    if (recommender_) {
      recommender_->add_sample(pod, container, sample);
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
  if (updater_) {
    updater_->look_at_all();
  }
  co_return problems;
}

}  // namespace snug
