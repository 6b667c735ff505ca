#include "controller/fleet/enrolment.h"

#include <algorithm>
#include <array>

#include "cluster/cache/decode.h"
#include "cluster/cache/enrolled.h"
#include "controller/fleet/vpa_requests.h"
#include "platform/log/log.h"

namespace snug::fleet {
namespace {

using namespace std::chrono_literals;

/// A VPA that is applied along with its workload, or applied anew, comes a moment later.
constexpr Duration time_for_own_vpa = 5s;
constexpr Duration retry_after = 30s;
/// While there is work, the status shows its progress this often.
constexpr Duration steps_last = 2s;
/// Not all that bears on a workload is watched: upstream's Lease is not, nor the end of a takeover.
constexpr Duration between_surveys = 30s;

constexpr auto step_names = std::to_array<std::string_view>({"turn_off", "update", "remove", "create"});

}  // namespace

Enrolment::Enrolment(const Context& context, std::string recommender, HasTakenOver has_taken_over)
    : context_(context),
      recommender_(std::move(recommender)),
      has_taken_over_(std::move(has_taken_over)),
      writes_(context.metrics.counter("snug_enrolment_writes_total",
                                      "Writes of the VPAs that SizingPolicies create, by step and result.")) {
  declare_gauges();
  spawn(context.executor, run());
}

void Enrolment::declare_gauges() {
  const auto gauge = [this](const char* name, const char* help, auto read) {
    context_.metrics.gauge(name, help, [this, read](const Report& report) {
      for (const auto& [policy, tally] : tallies_) {
        if (const StoredPolicy* stored = context_.cache.sizing_policies.find({.name = policy})) {
          report({{"policy", policy}}, read(*stored->spec, tally));
        }
      }
    });
  };
  gauge("snug_sizing_policy_problems", "Fields of a SizingPolicy that cannot be read.",
        [](const SizingPolicy& policy, const Tally&) { return static_cast<double>(policy.problems.size()); });
  gauge("snug_sizing_policy_waiting_workloads", "Workloads whose VPA a SizingPolicy has yet to create or change.",
        [](const SizingPolicy&, const Tally& tally) { return count_of(tally, Membership::State::waiting); });
}

Task<> Enrolment::run() {
  std::uint64_t surveyed = 0;
  for (;; co_await sleep(500ms)) {
    if (!context_.active()) {
      due_.clear();
      tallies_.clear();
      published_.clear();
      next_survey_ = {};
      continue;
    }
    const bool has_work =
        std::ranges::any_of(std::views::values(due_), [](const Due& each) { return each.from <= steady_now(); });
    // A policy or a label that the cache has missed would turn VPAs on or off.
    if (context_.feeds.fresh() &&
        (has_work || surveyed != context_.cache.fleet_version || steady_now() > next_survey_)) {
      surveyed = context_.cache.fleet_version;
      next_survey_ = steady_now() + between_surveys;
      co_await survey();
      co_await publish();
      co_await take_steps();
    }
  }
}

Task<> Enrolment::survey() {
  const Cache& cache = context_.cache;
  ByName<Tally> tallies;
  std::map<Key, Due> due;
  for (const Key& policy : std::views::keys(cache.sizing_policies.all())) {
    tallies[policy.name];
  }
  if (!tallies.empty() || cache.enrolled_vpas > 0) {
    Pace pace;
    for (auto key = cache.owners.after({}); key; key = cache.owners.after(*key)) {
      take_stock(key->ns, *cache.owners.find(*key), tallies, due);
      co_await pace.step();
    }
  }
  tallies_ = std::move(tallies);
  due_ = std::move(due);
}

void Enrolment::take_stock(const std::string& ns, const Owner& workload, ByName<Tally>& tallies,
                           std::map<Key, Due>& due) const {
  const Cache& cache = context_.cache;
  const Namespace* space = cache.namespaces.find({.name = ns});
  if (space == nullptr || (!can_be_enrolled(workload.self) && cache.vpas_of(ns, workload.self).empty())) {
    return;
  }
  for (const auto& [key, policy] : cache.sizing_policies.all()) {
    tallies[key.name].selected += selects(*policy.spec, space->labels, workload.labels) ? 1 : 0;
  }
  const Membership membership = membership_of(cache, ns, workload, has_taken_over_);
  std::string failure;
  if (membership.step != Membership::Step::none) {
    const Key key = owner_key(ns, workload.self);
    const auto known = due_.find(key);
    const Duration wait = membership.step == Membership::Step::create ? time_for_own_vpa : 0s;
    const bool same = known != due_.end() && known->second.step == membership.step;
    failure = (due[key] = same ? known->second : Due{membership.step, steady_now() + wait}).failure;
  }
  if (membership.policy) {
    Tally& tally = tallies[membership.policy->name];
    if (Tally::Count& count = tally.states[membership.state]; count.workloads++ == 0) {
      count.first = to_string(Key{ns, workload.self.name});
    }
    tally.failure = tally.failure.empty() ? failure : tally.failure;
  }
}

/// Installs that each have one namespace share the policies.
bool Enrolment::reports_on(const SizingPolicy& policy) const {
  const Namespace* only = context_.cache.namespaces.find({.name = context_.scope.only});
  return only == nullptr || !policy.namespaces || selects_namespace(policy, only->labels);
}

/// Only what has changed in this replica's view is written, so two installs never fight over a status.
Task<> Enrolment::publish() {
  ByName<std::pair<std::int64_t, Tally>> published;
  for (const auto& [name, tally] : tallies_) {
    const StoredPolicy* policy = context_.cache.sizing_policies.find({.name = name});
    if (policy == nullptr || !reports_on(*policy->spec) || context_.dry_run()) {
      continue;
    }
    const std::string uid = policy->uid;
    auto status = std::pair(policy->spec->generation, tally);
    if (const auto* last = find_in(published_, uid); last == nullptr || *last != status || policy->conditions.empty()) {
      const kube::Reply reply = co_await context_.client.send(write_status(*policy, tally, now()));
      if (!reply.ok()) {
        log::warning("could not write a SizingPolicy's status", {{"error", reply.describe()}});
        continue;
      }
    }
    published[uid] = std::move(status);
  }
  published_ = std::move(published);
}

Task<> Enrolment::take_steps() {
  std::vector<std::pair<Membership::Step, Key>> ready;
  for (const auto& [key, due] : due_) {
    if (due.from <= steady_now()) {
      ready.emplace_back(due.step, key);
    }
  }
  std::ranges::sort(ready);
  const Instant end = steady_now() + steps_last;
  for (auto next = ready.begin(); next != ready.end() && steady_now() < end; ++next) {
    co_await take_step(next->second);
  }
}

Task<> Enrolment::take_step(Key workload) {
  Due& due = due_.at(workload);
  const Owner* owner = context_.cache.owners.find(workload);
  const Membership membership =
      owner != nullptr ? membership_of(context_.cache, workload.ns, *owner, has_taken_over_) : Membership{};
  if (owner == nullptr || membership.step != due.step) {
    co_return;
  }
  const std::string vpa = to_string(enrolled_key(workload.ns, owner->self));
  const std::string step(step_names.at(static_cast<std::size_t>(due.step)));
  const std::string policy = membership.policy ? membership.policy->name : "";
  const kube::Reply reply = co_await context_.client.send(request_for(membership, workload.ns, *owner, recommender_));

  next_survey_ = {};
  // Until the watch brings the result, the same step would be decided again.
  due = {.step = due.step, .from = steady_now() + steps_last};
  if (reply.ok() || (reply.held_back && context_.dry_run())) {
    log::info(reply.ok() ? "wrote a policy's VPA" : "would write a policy's VPA",
              {{"vpa", vpa}, {"step", step}, {"mode", name_of(membership.mode)}, {"policy", policy}});
    due.from = reply.ok() ? due.from : Instant::max();
  } else if (reply.status != 409 && !reply.held_back) {
    log::warning("could not write a policy's VPA", {{"vpa", vpa}, {"error", reply.describe()}});
    due = {.step = due.step, .from = steady_now() + retry_after, .failure = reply.describe()};
  }
  if (!reply.held_back) {
    writes_({{"step", step}, {"result", reply.ok() ? "ok" : "error"}});
  }
}

}  // namespace snug::fleet
