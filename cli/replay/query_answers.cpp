#include "cli/replay/query_answers.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <stdexcept>

#include "cli/replay/cells.h"
#include "cli/replay/headings.h"
#include "cluster/usage/prometheus_history.h"
#include "model/resources.h"
#include "platform/json/json.h"

namespace snug::replay {
namespace {

/// Empty for a gap.
using Readings = std::map<Time, std::optional<double>>;

/// The API wraps the series in `data.result`, promtool prints them bare, and `jq -s` puts either in an array.
void collect_series(Json json, std::vector<Json>& series) {
  if (json["status"].text() == "error") {
    throw std::invalid_argument(fmt::format("Prometheus refused the query: {:?}", json["error"].text().substr(0, 200)));
  }
  if (json["values"].is_array()) {
    series.push_back(json);
    return;
  }
  const Json list = json.is_array() ? json : json["data"]["result"];
  if (!list.is_array()) {
    throw std::invalid_argument("not the answer to a range query; save that of /api/v1/query_range");
  }
  for (const Json each : list.items()) {
    collect_series(each, series);
  }
}

/// `rate` and `sum` drop a metric's name, so only the size of its values tells.
Resource resource_of_series(Json series) {
  if (const std::string_view name = series["metric"]["__name__"].text(); name.ends_with("_total")) {
    throw std::invalid_argument(fmt::format("{:?} is a counter; query its rate", name.substr(0, 100)));
  }
  const auto is_bytes = [](const auto& point) { return point.second >= least_bytes; };
  return std::ranges::any_of(points_of(series), is_bytes) ? Resource::memory : Resource::cpu;
}

Readings readings_of(Json series, Resource resource) {
  Readings readings;
  for (const Json point : series["values"].items()) {
    const std::vector<Json> parts = point.items();
    try {
      if (parts.size() != 2 || !parts[1].is_string()) {
        throw std::invalid_argument("is not a time and a value");
      }
      const std::string_view value = parts[1].text();
      readings[read_time(parts[0].dump(), '.')] =
          is_gap(value) ? std::nullopt : std::optional(read_amount(value, resource, 1, '.'));
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(fmt::format("the point {:.60} {}", point.dump(), error.what()));
    }
  }
  return readings;
}

Trace joined(const Readings& cores, Readings bytes) {
  Trace trace;
  for (const auto& [at, used] : cores) {
    if (const auto memory = bytes.extract(at); used && memory && memory.mapped()) {
      trace.rows.push_back({.at = at, .cores = *used, .bytes = memory.mapped().value_or(0)});
    } else {
      ++trace.gaps;
    }
  }
  trace.gaps += bytes.size();
  if (trace.rows.empty()) {
    throw std::invalid_argument("no time has both CPU and memory; give both queries the same start and step");
  }
  return trace;
}

}  // namespace

Trace parse_query_answers(std::string_view text) {
  try {
    const JsonDocument document(text);
    std::vector<Json> all;
    collect_series(document.root(), all);
    PerResource<std::vector<Json>> series;
    for (const Json each : all) {
      of(series, resource_of_series(each)).push_back(each);
    }
    if (series.cpu.size() != 1 || series.memory.size() != 1) {
      throw std::invalid_argument(fmt::format(
          "{} series of cores and {} of bytes; one of each is needed, so take max(...) and join answers with jq -s",
          series.cpu.size(), series.memory.size()));
    }
    return joined(readings_of(series.cpu.front(), Resource::cpu), readings_of(series.memory.front(), Resource::memory));
  } catch (const JsonError& error) {
    throw std::invalid_argument(error.what());
  }
}

}  // namespace snug::replay
