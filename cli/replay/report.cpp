#include "cli/replay/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iterator>

#include "platform/json/quote.h"

namespace snug::replay {
namespace {

std::string json_of(const Score& score) {
  if (score.series == 0) {
    return "null";
  }
  std::vector<std::string> members;
  for (const Figure& figure : figures()) {
    members.push_back(fmt::format(R"("{}": {:.6f})", figure.key, figure.of(score)));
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

}  // namespace

std::string to_string(const Figure& figure, const Score& score) {
  if (score.series == 0) {
    return "-";
  }
  return figure.is_share ? fmt::format("{:.2f}%", 100 * figure.of(score)) : fmt::format("{:.2f}", figure.of(score));
}

std::string describe(const Score& score) {
  return fmt::format("{} series, {} day{} scored", score.series, score.days, score.days == 1 ? "" : "s");
}

std::string as_table(std::span<const Result> results) {
  std::string text;
  for (const auto& [source, scores] : by_source(results)) {
    text += fmt::format("{}{}: {}\n{:18}", text.empty() ? "" : "\n", source, describe(scores.front()), "");
    for (const Algorithm algorithm : algorithms) {
      text += fmt::format("{:>10}", name_of(algorithm));
    }
    for (const Figure& figure : figures()) {
      text += fmt::format("\n  {:16}", figure.label);
      for (const Score& score : scores) {
        text += fmt::format("{:>10}", to_string(figure, score));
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
    series.push_back(fmt::format(R"({{"source": {}, "name": {}, "rows": {}, {}}})", json_quote(trace.source),
                                 json_quote(trace.name), trace.rows.size(), json_of(scores_of(result))));
  }
  return fmt::format("{{\n  \"mode\": \"{}\",\n  \"sources\": [\n    {}\n  ],\n  \"series\": [\n    {}\n  ]\n}}\n",
                     name_of(rules.mode), fmt::join(sources, ",\n    "), fmt::join(series, ",\n    "));
}

std::string sizes_as_csv(const Result& result, Algorithm algorithm) {
  const Run& run = result.runs.at(std::ranges::find(algorithms, algorithm) - algorithms.begin());
  std::string text = "timestamp,cpu_cores,memory_bytes\n";
  for (const Row& row : result.trace.rows) {
    const Totals requests = requests_at(run, row.at);
    fmt::format_to(std::back_inserter(text), "{},{},{}\n",
                   std::chrono::duration<double>(row.at.time_since_epoch()).count(), units_of(requests.cpu) / 1000,
                   requests.memory.count());
  }
  return text;
}

}  // namespace snug::replay
