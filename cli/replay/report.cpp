#include "cli/replay/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <iterator>

#include "platform/json/quote.h"

namespace snug::replay {
namespace {

bool is_known(const Figure& figure, const Score& score) {
  return figure.kind == Figure::Kind::count || (score.series > 0 && !std::isnan(figure.of(score)));
}

std::string json_of(const Score& score) {
  if (score.series == 0 && score.caused_kills == 0) {
    return "null";
  }
  std::vector<std::string> members;
  for (const Figure& figure : figures()) {
    const bool whole = figure.kind == Figure::Kind::count || figure.kind == Figure::Kind::bytes;
    const std::string value =
        is_known(figure, score) ? fmt::format("{:.{}f}", figure.of(score), whole ? 0 : 6) : "null";
    members.push_back(fmt::format(R"("{}": {})", figure.key, value));
  }
  return fmt::format("{{{}}}", fmt::join(members, ", "));
}

std::string json_of(const PerAlgorithm<Score>& scores) {
  std::string text = fmt::format(R"("scoredDays": {})", scores.front().days);
  for (std::size_t index = 0; index < algorithms.size(); ++index) {
    text += fmt::format(",\n     \"{}\": {}", name_of(algorithms.at(index)), json_of(scores.at(index)));
  }
  return text;
}

std::string cell(std::optional<Millicores> cpu) { return cpu ? fmt::to_string(units_of(*cpu) / 1000) : ""; }
std::string cell(std::optional<Bytes> memory) { return memory ? fmt::to_string(memory->count()) : ""; }

}  // namespace

std::string to_string(const Figure& figure, const Score& score) {
  if (!is_known(figure, score)) {
    return "-";
  }
  const double value = figure.of(score);
  switch (figure.kind) {
    case Figure::Kind::share:
      return fmt::format("{:.2f}%", 100 * value);
    case Figure::Kind::bytes:
      return fmt::format("{:.2f}Gi", value / units_of(1_Gi));
    case Figure::Kind::count:
      return fmt::format("{:.0f}", value);
    case Figure::Kind::decimal:
      break;
  }
  return fmt::format("{:.2f}", value);
}

std::string describe(const Score& score) {
  return fmt::format("{} series, {} day{} scored", score.series, score.days, score.days == 1 ? "" : "s");
}

std::string as_table(std::span<const Result> results) {
  std::string text;
  for (const auto& [source, scores] : by_source(results)) {
    text += fmt::format("{}{}: {}\n{:18}", text.empty() ? "" : "\n", source, describe(scores.front()), "");
    for (const Algorithm algorithm : algorithms) {
      text += fmt::format("{:>12}", name_of(algorithm));
    }
    for (const Figure& figure : figures()) {
      text += fmt::format("\n  {:16}", figure.label);
      for (const Score& score : scores) {
        text += fmt::format("{:>12}", to_string(figure, score));
      }
    }
    text += '\n';
  }
  return text;
}

std::string as_json(std::span<const Result> results, const Rules& rules) {
  std::vector<std::string> sources;
  for (const auto& [source, scores] : by_source(results)) {
    sources.push_back(fmt::format(R"({{"name": {}, "scoredSeries": {}, {}}})", json_quote(source),
                                  scores.front().series, json_of(scores)));
  }
  std::vector<std::string> series;
  for (const Result& result : results) {
    const Trace& trace = result.trace;
    series.push_back(fmt::format(R"({{"source": {}, "name": {}, "rows": {}, "gaps": {}, {}}})",
                                 json_quote(trace.source), json_quote(trace.name), trace.rows.size(), trace.gaps,
                                 json_of(scores_of(result))));
  }
  return fmt::format(
      "{{\n  \"mode\": \"{}\",\n  \"template\": {{\"cpu\": {}, \"memory\": {}}},\n"
      "  \"sources\": [\n    {}\n  ],\n  \"series\": [\n    {}\n  ]\n}}\n",
      name_of(rules.mode), cell(rules.start.cpu), cell(rules.start.memory), fmt::join(sources, ",\n    "),
      fmt::join(series, ",\n    "));
}

std::string sizes_as_csv(const Result& result, Algorithm algorithm) {
  const Run& run = result.runs.at(std::ranges::find(algorithms, algorithm) - algorithms.begin());
  std::string text = "timestamp,cpu_cores,memory_bytes,cpu_limit_cores,memory_limit_bytes\n";
  for (const Row& row : result.trace.rows) {
    const auto& [requests, limits] = size_at(run, row.at);
    fmt::format_to(std::back_inserter(text), "{},{},{},{},{}\n",
                   std::chrono::duration<double>(row.at.time_since_epoch()).count(), cell(requests.cpu),
                   cell(requests.memory), cell(limits.cpu), cell(limits.memory));
  }
  return text;
}

}  // namespace snug::replay
