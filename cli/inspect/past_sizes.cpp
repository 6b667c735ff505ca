#include "cli/inspect/past_sizes.h"

#include <fmt/format.h>

#include "platform/json/quote.h"

namespace snug::inspect {
namespace {

/// About as many as a plot is wide.
constexpr int most_points = 500;

std::vector<output::Point> points_in(Json series) {
  std::vector<output::Point> points;
  for (const auto& [at, amount] : points_of(series)) {
    points.push_back({at, amount});
  }
  return points;
}

void add_container_sizes(const JsonDocument& answer, PastSizes& past) {
  for (const Json series : answer["data"]["result"].items()) {
    const Json labels = series["metric"];
    SizeLines& lines = past.containers[labels["container"].string()];
    auto& named = labels["resource"].text() == "cpu" ? lines.cpu : lines.memory;
    named[labels["__name__"].text().ends_with("limits") ? "limit" : "request"] = points_in(series);
  }
}

void add_sums(const JsonDocument& answer, PastSizes& past) {
  for (const Json series : answer["data"]["result"].items()) {
    const std::string_view metric = series["metric"]["__name__"].text();
    const std::string size = series["metric"]["size"].string();
    auto& named = metric.ends_with("_cores") ? past.all_pods.cpu : past.all_pods.memory;
    if (metric.find("_requests_") != std::string_view::npos) {
      named[size == "original" ? "template" : size == "in_force" ? "request" : "forecast"] = points_in(series);
    } else if (size == "in_force") {
      named["limit"] = points_in(series);
    }
  }
}

}  // namespace

Task<PastSizes> read_past_sizes(const Prometheus& prometheus, const HistoryOptions& options, const Vpa& vpa,
                                PodsOfWorkload pods, Time end) {
  PastSizes past{.step = std::max(options.resolution, options.length / most_points)};
  const Time first = end - options.length / past.step * past.step;
  const std::string of_containers = fmt::format(
      R"q(max by (__name__, container, resource) ({{__name__=~"kube_pod_container_resource_(requests|limits)",)q"
      R"(resource=~"cpu|memory",namespace={},pod=~{}{}}}))",
      json_quote(pods.ns), json_quote(pattern_of(pods)), extra_terms(options));
  add_container_sizes(co_await prometheus.query_range(of_containers, first, end, past.step), past);
  if (!vpa.uid.empty()) {
    // Two replicas both have series for a while after the leader changes.
    const std::string of_sums = fmt::format(
        R"q(max by (__name__, size) ({{__name__=~"snug_workload_(cpu|memory)_(requests|limits)_(cores|bytes)",)q"
        R"(size=~"original|in_force|forecast",vpa_namespace={},vpa_name={}{}}}))",
        json_quote(vpa.key.ns), json_quote(vpa.key.name), extra_terms(options));
    add_sums(co_await prometheus.query_range(of_sums, first, end, past.step), past);
  }
  co_return past;
}

}  // namespace snug::inspect
