#include "controller/loops/recommender_metrics.h"

#include <bit>
#include <cmath>
#include <map>

#include "controller/loops/conditions.h"

namespace snug {
namespace {

std::string text(bool value) { return value ? "true" : "false"; }

std::vector<double> doubling(double first, int count) {
  std::vector<double> bounds;
  bounds.reserve(count);
  for (int i = 0; i < count; ++i) {
    bounds.push_back(std::ldexp(first, i));
  }
  return bounds;
}

std::vector<double> relative_bounds() {
  return {-1,  -.75, -.5, -.25, -.1, -.05, -.025, -.01, -.005, -.0025, -.001, 0,  .001, .0025, .005,
          .01, .025, .05, .1,   .25, .5,   .75,   1,    2.5,   5,      10,    25, 50,   100};
}

template <Unit U>
std::optional<U> target_of(const Recommendation& recommendation, std::string_view container) {
  const auto found = recommendation.find(container);
  return found == recommendation.end() ? std::nullopt : found->second.target.of<U>();
}

}  // namespace

std::string size_label(std::size_t pods) { return std::to_string(std::bit_width(pods | 1) - 1); }

RecommenderMetrics::Standing RecommenderMetrics::standing_of(const Vpa& vpa) {
  return {.mode = vpa.mode,
          .has_recommendation = !vpa.recommendation.empty(),
          .matches_pods = !is_true(vpa.conditions, "NoPodsMatched"),
          .unsupported = is_true(vpa.conditions, "ConfigUnsupported")};
}

RecommenderMetrics::RecommenderMetrics(Metrics& metrics, std::function<void(const VisitVpa&)> for_each_vpa)
    : steps(metrics.step_latency("vpa_recommender")),
      first_recommendation_(metrics.histogram(
          "vpa_recommender_recommendation_latency_seconds", "Time from a VPA's creation to its first recommendation.",
          {1, 2, 5, 7.5, 10, 20, 30, 40, 50, 60, 90, 120, 150, 180, 240, 300, 600, 900, 1800})),
      responses_(metrics.counter("vpa_recommender_metric_server_responses", "Rounds of reading the usage source.")),
      kills_(metrics.counter("snug_oom_kills_total", "OOM kills seen.")),
      resource_reads_(metrics.counter("vpa_resources_get_resources_count",
                                      "Reads of a killed container's size, by where the size was found.")),
      missing_(metrics.counter("vpa_quality_usage_sample_missing_recommendation_count",
                               "Usage samples that had no recommendation.")),
      relative_(metrics.histogram("vpa_quality_usage_recommendation_relative_diffs",
                                  "Usage less the recommendation, as a share of the recommendation.",
                                  relative_bounds())),
      changes_(metrics.histogram("vpa_quality_relative_recommendation_changes",
                                 "Changes of a target, as a share of the one before.", relative_bounds())) {
  const auto quality = [&](const std::string& resource, const std::string& unit, const std::vector<double>& bounds) {
    const std::string prefix = "vpa_quality_" + resource + "_recommendation";
    return Quality{
        .over =
            metrics.histogram(prefix + "_over_usage_diffs_" + unit, "How far a recommendation is above usage.", bounds),
        .under = metrics.histogram(prefix + "_lower_equal_usage_diffs_" + unit,
                                   "How far a recommendation is at or below usage.", bounds),
        .recommended = metrics.histogram(prefix + "s_" + unit, "The recommendation at each usage sample.", bounds)};
  };
  quality_ = {.cpu = quality("cpu", "cores", doubling(0.01, 17)), .memory = quality("mem", "bytes", doubling(1e6, 20))};

  metrics.gauge("vpa_recommender_vpa_objects_count", "VPAs that this recommender handles.", [=](const Report& report) {
    std::map<Standing, int> counts;
    for_each_vpa([&](const Standing& standing, std::size_t) { ++counts[standing]; });
    for (const auto& [standing, count] : counts) {
      report({{"update_mode", std::string(name_of(standing.mode))},
              {"has_recommendation", text(standing.has_recommendation)},
              {"api", "v1"},
              {"matches_pods", text(standing.matches_pods)},
              {"unsupported_config", text(standing.unsupported)}},
             count);
    }
  });
  metrics.gauge("vpa_recommender_aggregate_container_states_count", "Container histories in memory.",
                [=](const Report& report) {
                  std::size_t total = 0;
                  for_each_vpa([&](const Standing&, std::size_t histories) { total += histories; });
                  report({}, static_cast<double>(total));
                });
}

RecommenderMetrics::Comparison RecommenderMetrics::series_for(const Case& of_sample) const {
  const auto& [mode, resource, oom, missing, over] = of_sample;
  const Quality& quality = of(quality_, resource);
  Comparison found{.by_resource = {{"update_mode", std::string(name_of(mode))},
                                   {"resource", std::string(name_of(resource))},
                                   {"is_oom", text(oom)}}};
  Labels labels{found.by_resource.front()};
  if (resource == Resource::memory) {
    labels.emplace_back("is_oom", text(oom));
  }
  if (!missing) {
    found.relative = relative_.series(found.by_resource);
    found.recommended = quality.recommended.series(labels);
  }
  labels.emplace_back("recommendation_missing", text(missing));
  found.distance = (over ? quality.over : quality.under).series(labels);
  return found;
}

template <Unit U>
void RecommenderMetrics::compare(const Vpa& vpa, std::string_view container, U used, bool oom) const {
  const U target = target_of<U>(vpa.recommendation, container).value_or(U{});
  const double usage = in_base_units(used);
  const double recommended = in_base_units(target);
  const Case of_sample{vpa.mode, U::resource, oom, target <= U{}, target > used};
  const auto [entry, is_new] = comparisons_.try_emplace(of_sample);
  const Comparison& series = is_new ? entry->second = series_for(of_sample) : entry->second;
  if (of_sample.missing) {
    missing_(series.by_resource);
  } else {
    series.relative((usage - recommended) / recommended);
    series.recommended(recommended);
  }
  series.distance(std::abs(recommended - usage));
}

void RecommenderMetrics::sampled(const Vpa& vpa, std::string_view container, const UsageSample& sample) const {
  for_each_resource([&]<Unit U>(U) {
    if (const auto used = sample.used.of<U>()) {
      compare(vpa, container, *used, false);
    }
  });
}

void RecommenderMetrics::killed(const Vpa& vpa, const Pod& pod) const {
  kills_({{"vpa_namespace", vpa.key.ns}, {"vpa_name", vpa.key.name}});
  for (const Container& container : pod.containers) {
    const auto& ended = container.status.terminated ? container.status.terminated : container.status.last_termination;
    if (ended && ended->oom_killed) {
      resource_reads_({{"source", container.status.in_force ? "containerStatus" : "podSpecContainer"}});
      compare(vpa, container.name, resources_in_force(container).limits.memory.value_or(0_B), true);
    }
  }
}

void RecommenderMetrics::publishing(const Vpa& vpa, const Recommendation& next, std::size_t pods, Time now) const {
  if (vpa.recommendation.empty() && !next.empty()) {
    first_recommendation_({}, std::chrono::duration<double>(now - vpa.created).count());
  }
  for (const auto& [container, recommended] : next) {
    for_each_resource([&]<Unit U>(U zero) {
      const auto before = target_of<U>(vpa.recommendation, container);
      const auto after = recommended.target.template of<U>();
      if (before > zero && after) {
        changes_({{"update_mode", std::string(name_of(vpa.mode))},
                  {"resource", std::string(name_of(U::resource))},
                  {"vpa_size_log2", size_label(pods)}},
                 in_base_units(*after) / in_base_units(*before) - 1);
      }
    });
  }
}

void RecommenderMetrics::source_answered(bool failed) const {
  responses_({{"is_error", text(failed)}, {"client_name", "default-metrics-client"}});
}

}  // namespace snug
