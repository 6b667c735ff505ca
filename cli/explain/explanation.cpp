#include "cli/explain/explanation.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cli/output/text.h"
#include "cluster/cache/lookup.h"
#include "controller/loops/workload_view.h"
#include "model/left_alone.h"
#include "model/own_size.h"
#include "model/sizes.h"
#include "updater/plan.h"

namespace snug::explain {
namespace {

using inspect::Install;
using inspect::Snapshot;

/// For what only the running controller can know.
bool reports(const Vpa& vpa, Reason reason) {
  return std::ranges::any_of(vpa.conditions, [&](const Condition& condition) {
    return condition.status == "True" && condition.reason == text_of(reason).name;
  });
}

std::string why_left_alone(const Container& container, const Vpa& vpa, const PodTemplate* pod_template) {
  if (is_sized(container, vpa, pod_template)) {
    return {};
  }
  if (container.skipped) {
    return "The pod's `snug.vpa/skip` covers it.";
  }
  return policy_for(vpa, container.name).off ? "Its policy has mode Off."
                                             : "It is a sidecar. To have it sized, name it in `containerPolicies`.";
}

/// What there is to know about all the containers of one VPA.
struct Facts {
  const Vpa& vpa;
  std::optional<Advice> advice;
  VpaSettings settings;
  const Forecast& forecast;
};

template <Unit U>
void add_published(Way<U>& way, const Facts& facts, const std::string& name) {
  const ContainerRecommendation* published = find_in(facts.vpa.recommendation, name);
  if (published == nullptr || !published->target.of<U>()) {
    return;
  }
  way.target = published->target.of<U>();
  way.uncapped = published->uncapped_target.of<U>();
  way.lower_bound = published->lower_bound.of<U>();
  way.upper_bound = published->upper_bound.of<U>();
  if (facts.vpa.mode == UpdateMode::off) {
    way.target_once_on = observed_of(facts.vpa, name).target_once_on.of<U>();
  }
}

const ContainerForecast* container_in(const PodForecast& pod, const std::string& name) {
  const auto found = std::ranges::find(pod.containers, name, &ContainerForecast::name);
  return found == pod.containers.end() ? nullptr : &*found;
}

template <Unit U>
void add_forecast(Way<U>& way, const Forecast& forecast, const std::string& name) {
  const ContainerForecast* next = forecast.next ? container_in(*forecast.next, name) : nullptr;
  if (next == nullptr) {
    return;
  }
  std::ranges::copy_if(forecast.cuts, std::back_inserter(way.cuts),
                       [&](const Cut& cut) { return cut.container == name && cut.resource == U::resource; });
  way.template_request = next->from_template.requests.of<U>();
  way.template_limit = next->from_template.limits.of<U>();
  way.request = next->size.requests.of<U>();
  way.limit = next->size.limits.of<U>();
  const ContainerForecast& newest = *container_in(*forecast.newest(), name);
  way.forecast_request = newest.size.requests.of<U>();
  way.forecast_limit = newest.size.limits.of<U>();
  way.follows_use = newest.follows_use.of<U>();
}

template <Unit U>
Way<U> way_of(const Facts& facts, const std::string& name) {
  Way<U> way;
  if (const ContainerEvidence* evidence = facts.advice ? find_in(facts.advice->evidence, name) : nullptr) {
    way.recomputed = facts.advice->recommendation.at(name).target.of<U>();
    way.evidence = way.recomputed ? std::optional(evidence->targets.of<U>()) : std::nullopt;
  }
  add_published(way, facts, name);
  add_forecast(way, facts.forecast, name);
  way.limit_rule =
      policy_for(facts.vpa, name).requests_only ? "RequestsOnly" : name_of(facts.settings.limit_rules.of<U>());
  return way;
}

std::optional<Advice> advice_of(const Snapshot& snapshot, const Vpa& vpa, RecommenderSettings settings) {
  if (!snapshot.checkpoints.contains(vpa.key) && !snapshot.past.contains(owner_key(vpa.key.ns, vpa.target_ref))) {
    return std::nullopt;
  }
  // The controller has samples that are newer than its checkpoints.
  settings.stale_after += std::chrono::minutes(10);
  return history_of(snapshot, vpa, settings).recommend(vpa, snapshot.now);
}

std::vector<ContainerStory> stories_of(const Cache& cache, const Vpa& vpa, const Forecast& forecast) {
  std::vector<ContainerStory> stories;
  const PodForecast* newest = forecast.newest();
  if (newest == nullptr) {
    for (const std::string& name : std::views::keys(vpa.recommendation)) {
      stories.push_back({.name = name});
    }
    return stories;
  }
  for (const ContainerForecast& each : newest->containers) {
    const Pod* pod = newest->pod;
    stories.push_back({.name = each.name,
                       .left_alone = pod != nullptr ? why_left_alone(*find_container(*pod, each.name), vpa,
                                                                     pod_template_for(cache, vpa, *pod))
                                                    : why_left_alone({.name = each.name}, vpa, nullptr),
                       .in_place = newest->in_place});
  }
  return stories;
}

void explain_containers(const Snapshot& snapshot, const Vpa& vpa, const Forecast& forecast, Explanation& explanation) {
  const Facts facts{.vpa = vpa,
                    .advice = advice_of(snapshot, vpa, explanation.recommender->settings),
                    .settings = settings_for(vpa, explanation.updater->settings),
                    .forecast = forecast};
  explanation.containers = stories_of(snapshot.cache, vpa, forecast);
  for (ContainerStory& story : explanation.containers) {
    if (const ContainerEvidence* evidence = facts.advice ? find_in(facts.advice->evidence, story.name) : nullptr) {
      story.history = *evidence;
    }
    story.young = is_young(vpa, story.name);
    story.heavy_nodes = own_sizes_of(vpa, story.name);
    story.ways = {way_of<Millicores>(facts, story.name), way_of<Bytes>(facts, story.name)};
  }
  std::ranges::copy_if(forecast.cuts, std::back_inserter(explanation.cuts),
                       [](const Cut& cut) { return cut.container.empty() || !cut.resource; });
  explanation.choice = facts.advice ? std::optional(facts.advice->choice) : std::nullopt;
}

std::string why_idle(const Explanation& explanation, const Pod& pod) {
  const Vpa& vpa = *explanation.vpa;
  if (!explanation.problems.empty()) {
    return "the VPA has a problem";
  }
  if (vpa.mode == UpdateMode::off) {
    return "mode Off only recommends";
  }
  if (vpa.mode == UpdateMode::initial) {
    return "mode Initial sizes only new pods";
  }
  if (vpa.recommendation.empty()) {
    return "there is no target yet";
  }
  if (pod.node.empty()) {
    return "it is not scheduled yet";
  }
  return explanation.holds.empty() ? "it is close enough to its size" : "see what holds all pods";
}

PodOutlook outlook_of(const PodForecast& forecast) {
  PodOutlook outlook{.name = forecast.pod->key.name, .sizes = sizes_of(*forecast.pod), .in_place = forecast.in_place};
  outlook.from_template = outlook.forecast = outlook.sizes;
  for (const ContainerForecast& each : forecast.containers) {
    outlook.from_template[each.name] = each.from_template;
    outlook.forecast[each.name] = each.size;
  }
  return outlook;
}

Plan plan_for(const Snapshot& snapshot, WorkloadView& view, const UpdaterSettings& settings) {
  const Vpa& vpa = *view.workload.vpa;
  if (reports(vpa, Reason::upstream_active)) {
    return {.holds = {{.reason = Reason::upstream_active}}};
  }
  view.workload.paused |= snapshot.cache.namespaces.all().empty() && reports(vpa, Reason::paused);
  view.budget.admission_works = !reports(vpa, Reason::admission_down);
  for (Member& member : view.workload.members) {
    member.webhook_reaches = !reports(vpa, Reason::outside_webhook);
  }
  view.budget.cache_fresh = !reports(vpa, Reason::cache_stale);
  if (reports(vpa, Reason::rate_limited)) {
    view.budget.allowance = settings.rate_limit > 0 ? Allowance{0, 0, 0} : Allowance{.disruptions = 0};
  }
  return plan(view.workload, view.budget, settings, snapshot.now);
}

void explain_pods(const Snapshot& snapshot, const Vpa& vpa, const Forecast& forecast, Explanation& explanation) {
  const Install& install = *explanation.updater;
  WorkloadView view(snapshot.cache, vpa, install.settings, recent_usage(snapshot, vpa), snapshot.now);
  const Plan next = plan_for(snapshot, view, install.updater);
  std::ranges::copy_if(next.holds, std::back_inserter(explanation.holds),
                       [](const Hold& hold) { return hold.pod.empty(); });
  if (view.rival != nullptr) {
    explanation.holds.push_back({.reason = Reason::overlapping_vpa, .detail = view.rival->key.name});
  }
  for (const PodForecast& each : forecast.pods) {
    const Pod& pod = *each.pod;
    PodOutlook& outlook = explanation.pods.emplace_back(outlook_of(each));
    if (const auto action = std::ranges::find(next.actions, pod.key, &Action::pod); action != next.actions.end()) {
      outlook.action = *action;
    }
    std::ranges::copy_if(next.holds, std::back_inserter(outlook.holds),
                         [&](const Hold& hold) { return hold.pod == pod.key.name; });
    outlook.idle = outlook.action || !outlook.holds.empty() ? "" : why_idle(explanation, pod);
  }

  std::set<std::string_view> told{"RecommendationProvided", "ConfigUnsupported", text_of(Reason::overlapping_vpa).name};
  for (const Hold& hold : next.holds) {
    told.insert(text_of(hold.reason).name);
  }
  std::ranges::copy_if(vpa.conditions, std::back_inserter(explanation.conditions), [&](const Condition& condition) {
    return condition.status == "True" && !told.contains(condition.type) && !told.contains(condition.reason);
  });
}

void add_notes(Explanation& explanation, Time now) {
  const Vpa& vpa = *explanation.vpa;
  const Install& updater = *explanation.updater;
  std::vector<std::string>& notes = explanation.notes;
  if (updater.lease.empty()) {
    notes.emplace_back(
        "No updater of snug's has published its settings for this namespace, so its flags are assumed. If it runs "
        "with others, give them with --run-flag.");
  } else if (has_lapsed(updater, now)) {
    notes.push_back(fmt::format("snug's updater last renewed its settings {} ago, so it may not be running.",
                                output::readable(now - updater.renewed)));
  } else if (updater.release != SNUG_VERSION) {
    notes.push_back(fmt::format("The controller is snug {} and this is snug {}, so the two may decide differently.",
                                updater.release, SNUG_VERSION));
  }
  if (!explanation.updater->reads_metrics_api) {
    notes.emplace_back("snug reads usage from another source than this command does, which is metrics.k8s.io.");
  }
  if (!explanation.choice && !vpa.recommendation.empty()) {
    notes.emplace_back(
        "No checkpoint was found, so the evidence is unknown. If the history is in Prometheus, give "
        "--prometheus-address.");
  }
}

}  // namespace

Explanation explain(Snapshot& snapshot, const Vpa& vpa) {
  Explanation explanation{.vpa = &vpa,
                          .recommender = &snapshot.installs.recommender_of(vpa),
                          .updater = &snapshot.installs.updater_of(vpa),
                          .problems = vpa.problems};
  if (const auto problem = snapshot.target_problems.find(vpa.key); problem != snapshot.target_problems.end()) {
    explanation.problems.push_back("spec.targetRef: " + problem->second);
  }
  adopt_flags_for(vpa, snapshot);
  const Forecast forecast = forecast_of(snapshot, vpa);
  explain_containers(snapshot, vpa, forecast, explanation);
  explain_pods(snapshot, vpa, forecast, explanation);
  explanation.settings = settings_of(explanation);
  add_notes(explanation, snapshot.now);
  return explanation;
}

bool needs_attention(const Explanation& explanation) {
  const auto fixable = [](const std::vector<Hold>& holds) {
    return std::ranges::any_of(holds, [](const Hold& hold) { return calls_for_a_fix(hold.reason); });
  };
  return !explanation.problems.empty() || fixable(explanation.holds) ||
         std::ranges::any_of(explanation.pods, fixable, &PodOutlook::holds);
}

std::string_view verb_of(const Action& action) {
  if (action.kind == Action::Kind::resize) {
    return action.restarts ? "restart" : "resize";
  }
  return action.kind == Action::Kind::evict ? "evict" : "record";
}

}  // namespace snug::explain
