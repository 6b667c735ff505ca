#include "controller/loops/updater_report.h"

#include <fmt/format.h>

#include "controller/loops/differences.h"
#include "controller/loops/recommender_metrics.h"
#include "model/quantity.h"
#include "platform/log/log.h"

namespace snug {
namespace {

/// A reason that comes and goes gets an Event no more often than this.
constexpr Duration event_spacing = std::chrono::minutes(30);

std::string name_of(Reason reason) { return std::string(text_of(reason).name); }

bool changes_size(const Action& action) {
  return action.kind == Action::Kind::resize || action.kind == Action::Kind::evict;
}

std::string name_of(const Action& action) {
  if (action.kind == Action::Kind::evict) {
    return "evict";
  }
  return action.restarts ? "restart" : "resize";
}

/// The containers of `sizes` that differ in `other`.
std::string differing(const Sizes& sizes, const Sizes& other) {
  std::string text;
  for (const auto& [container, resources] : sizes) {
    const auto counterpart = other.find(container);
    if (counterpart == other.end() || counterpart->second != resources) {
      text += fmt::format("{}{}: {}", text.empty() ? "" : "; ", container, to_string(resources));
    }
  }
  return text;
}

int count(const Plan& plan, Action::Kind kind) {
  return static_cast<int>(std::ranges::count(plan.actions, kind, &Action::kind));
}

}  // namespace

UpdaterReport::UpdaterReport(const Context& context)
    : steps(context.metrics.step_latency("vpa_updater")), context_(context), events_(context.executor, context.client) {
  Metrics& metrics = context.metrics;
  actions_ = metrics.counter("snug_actions_total", "Resizes, restarting resizes and evictions, by reason.");
  refusals_ = metrics.counter("snug_refusals_total", "Times that a workload began to be held back, by reason.");
  evictions_ = metrics.counter("vpa_updater_evicted_pods_total", "Pods evicted.");
  failed_evictions_ = metrics.counter("vpa_updater_failed_eviction_attempts_total", "Evictions that failed.");
  resizes_ = metrics.counter("vpa_updater_in_place_updated_pods_total", "Pods resized in place.");
  failed_resizes_ = metrics.counter("vpa_updater_failed_in_place_update_attempts_total", "Resizes that failed.");
  infeasible_skips_ = metrics.counter("vpa_updater_in_place_infeasible_skip_pods_total",
                                      "Times that a resize was left out as known to be infeasible.");

  add_gauge("controlled_pods_total", "Pods under a VPA.", &Tally::pods, true, false);
  add_gauge("evictable_pods_total", "Pods that may be evicted in this pass.", &Tally::evictable, true, false);
  add_gauge("vpas_with_evictable_pods_total", "VPAs with a pod that may be evicted.", &Tally::evictable, true, true);
  add_gauge("vpas_with_evicted_pods_total", "VPAs with a pod evicted in this pass.", &Tally::evicted, true, true);
  add_gauge("in_place_updatable_pods_total", "Pods that may be resized in this pass.", &Tally::resizable, false, false);
  add_gauge("vpas_with_in_place_updatable_pods_total", "VPAs with a pod that may be resized.", &Tally::resizable, false,
            true);
  add_gauge("vpas_with_in_place_updated_pods_total", "VPAs with a pod resized in this pass.", &Tally::resized, false,
            true);
  metrics.gauge("snug_workloads_held", "Workloads that are held back now, by reason.", [this](const Report& report) {
    std::map<Reason, int> counts;
    for (const Tally& tally : std::views::values(tallies_)) {
      for (const Reason reason : tally.held) {
        counts[reason] += context_.active() ? 1 : 0;
      }
    }
    for (const auto& [reason, workloads] : counts) {
      report({{"reason", name_of(reason)}}, workloads);
    }
  });
}

void UpdaterReport::add_gauge(const std::string& name, const std::string& help, int Tally::* field, bool by_mode,
                              bool count_vpas) {
  context_.metrics.gauge("vpa_updater_" + name, help, [=, this](const Report& report) {
    std::map<Labels, int> sums;
    for (const Tally& tally : std::views::values(tallies_)) {
      Labels labels{{"vpa_size_log2", size_label(tally.pods)}};
      if (by_mode) {
        labels.emplace_back("update_mode", name_of(tally.mode));
      }
      sums[labels] += count_vpas ? std::min(tally.*field, 1) : tally.*field;
    }
    for (const auto& [labels, sum] : sums) {
      report(labels, context_.active() ? sum : 0);
    }
  });
}

void UpdaterReport::planned(const Workload& workload, const Plan& plan, const std::vector<Finding>& findings) {
  const Vpa& vpa = *workload.vpa;
  Tally& tally = tallies_[vpa.key];
  tally.uid = vpa.uid;
  tally.mode = vpa.mode;
  tally.pods = static_cast<int>(std::ranges::count_if(
      workload.members, [&](const Member& each) { return !workload.vpa_deleted && is_live(*each.pod); }));
  tally.evictable = std::max(tally.evictable, count(plan, Action::Kind::evict));
  tally.resizable = std::max(tally.resizable, count(plan, Action::Kind::resize));
  std::set<Reason> held;
  for (const Finding& finding : findings) {
    const bool standing =
        tally.held.contains(finding.reason) || is_true(vpa.conditions, "Update" + name_of(finding.reason));
    if (standing) {
      tally.announced.try_emplace(finding.reason, now());  // By the snug before this one.
    }
    if (held.insert(finding.reason).second && !standing) {
      refused(vpa.key, tally, finding);
    }
  }
  tally.held = std::move(held);
}

void UpdaterReport::refused(const Key& vpa, Tally& tally, const Finding& finding) {
  const std::string reason = name_of(finding.reason);
  refusals_({{"reason", reason}});
  Time& announced = tally.announced[finding.reason];
  if (now() - announced < event_spacing) {
    return;
  }
  announced = now();
  log::info("holding back",
            {{"vpa", to_string(vpa)}, {"pod", finding.subject}, {"reason", reason}, {"detail", finding.detail}});
  if (tally.uid.empty()) {
    return;  // A stand-in is no object that an Event could be about.
  }
  events_.emit({.about = Event::About::vpa,
                .object = vpa,
                .uid = tally.uid,
                .warning = calls_for_a_fix(finding.reason),
                .reason = reason,
                .message = describe(finding)});
  const Pod* pod = context_.cache.pods.find({.ns = vpa.ns, .name = finding.subject});
  if (pod && (finding.reason == Reason::resize_infeasible || finding.reason == Reason::node_refuses_resize)) {
    infeasible_skips_(upstream_labels(vpa, false));
    events_.emit({.object = pod->key, .uid = pod->uid, .reason = "InPlaceResizeSkipped", .message = describe(finding)});
  }
}

void UpdaterReport::executed(const Key& vpa, const Execution& execution) {
  const Action& action = execution.action();
  if (const auto& problem = execution.problem()) {
    failed(vpa, action, *problem);
  }
  if (execution.result() != Execution::Result::done || !changes_size(action)) {
    return;
  }
  const bool eviction = action.kind == Action::Kind::evict;
  acted(vpa, action, eviction ? "evicted" : "resized");
  Tally& tally = tallies_[vpa];
  ++(eviction ? tally.evicted : tally.resized);
  (eviction ? evictions_ : resizes_)(upstream_labels(vpa, eviction));
  const std::string change =
      fmt::format("{}: from {} to {}. {}", name_of(action.reason), differing(action.from, action.to),
                  differing(action.to, action.from), action.evidence);
  events_.emit({.object = action.pod,
                .uid = action.uid,
                .reason = eviction ? "EvictedByVPA" : "InPlaceResizedByVPA",
                .message = change});
  if (eviction) {
    events_.emit({.about = Event::About::vpa,
                  .object = vpa,
                  .uid = tally.uid,
                  .reason = "EvictedPod",
                  .message = fmt::format("Evicted pod {}. {}", action.pod.name, change)});
  }
}

void UpdaterReport::would_carry_out(const Key& vpa, const Plan& plan) {
  Tally& tally = tallies_[vpa];
  for (const Action& action : plan.actions) {
    if (changes_size(action) && tally.foretold.emplace(action.uid, action.kind, action.reason).second) {
      acted(vpa, action, action.kind == Action::Kind::evict ? "would evict" : "would resize");
    }
  }
  tell_differences(vpa, differences(plan), tally.differences);
}

void UpdaterReport::acted(const Key& vpa, const Action& action, std::string_view message) {
  actions_({{"action", name_of(action)}, {"reason", name_of(action.reason)}});
  log::info(message, {{"vpa", to_string(vpa)},
                      {"pod", action.pod.name},
                      {"action", name_of(action)},
                      {"reason", name_of(action.reason)},
                      {"from", differing(action.from, action.to)},
                      {"to", differing(action.to, action.from)},
                      {"evidence", action.evidence}});
}

void UpdaterReport::failed(const Key& vpa, const Action& action, const Hold& problem) {
  log::warning("an action did not go through", {{"vpa", to_string(vpa)},
                                                {"pod", action.pod.name},
                                                {"reason", name_of(problem.reason)},
                                                {"detail", problem.detail}});
  if (!changes_size(action)) {
    return;
  }
  const bool eviction = action.kind == Action::Kind::evict;
  std::string cause = eviction ? "EvictionError" : "InPlaceUpdateError";
  if (problem.reason == Reason::resize_infeasible) {
    cause = "InPlaceUpdateInfeasible";
  } else if (action.reason == Reason::boost_ended) {
    cause = "UnboostError";
  }
  Labels labels = upstream_labels(vpa, eviction);
  labels.emplace_back("reason", cause);
  (eviction ? failed_evictions_ : failed_resizes_)(labels);
}

Labels UpdaterReport::upstream_labels(const Key& vpa, bool with_mode) {
  const Tally& tally = tallies_[vpa];
  Labels labels{{"vpa_size_log2", size_label(tally.pods)}, {"vpa_name", vpa.name}, {"vpa_namespace", vpa.ns}};
  if (with_mode) {
    labels.emplace_back("update_mode", name_of(tally.mode));
  }
  return labels;
}

void UpdaterReport::begin_pass() {
  for (Tally& tally : std::views::values(tallies_)) {
    tally.evictable = tally.resizable = tally.evicted = tally.resized = 0;
    if (!tally.uid.empty() && tally.foretold.size() > 4 * static_cast<std::size_t>(tally.pods)) {
      tally.foretold.clear();  // Mostly of pods that are gone.
    }
  }
}

void UpdaterReport::forget(const Key& vpa) {
  if (tallies_.erase(vpa) > 0) {
    context_.metrics.forget({{"vpa_namespace", vpa.ns}, {"vpa_name", vpa.name}});
  }
}

}  // namespace snug
