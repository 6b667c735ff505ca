#include "cli/replay/plot.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "cli/output/plot.h"
#include "platform/json/time_text.h"

namespace snug::replay {
namespace {

using output::Frame;

/// In cores or bytes.
double amount_in(const Row& row, Resource resource) { return resource == Resource::cpu ? row.cores : row.bytes; }
double amount_in(Totals requests, Resource resource) {
  return resource == Resource::cpu ? units_of(requests.cpu) / 1000 : units_of(requests.memory);
}

/// High enough for all usage and for the sizes that are scored. The starting size may run off the top.
double highest_of(const Result& result, Resource resource, Time scored_from) {
  double highest = resource == Resource::cpu ? 0.01 : units_of(1_Mi);
  for (const Row& row : result.trace.rows) {
    highest = std::max(highest, amount_in(row, resource));
  }
  for (const Run& run : result.runs) {
    highest = std::max(highest, amount_in(requests_at(run, scored_from), resource));
    for (const Size& size : run.sizes) {
      highest = std::max(highest, size.after >= scored_from ? amount_in(size.requests, resource) : 0);
    }
  }
  return highest * 1.04;
}

std::string usage_area(const Frame& frame, const std::vector<Row>& rows) {
  std::vector<output::Point> points(rows.size());
  std::ranges::transform(rows, points.begin(),
                         [&](const Row& row) { return output::Point{row.at, amount_in(row, frame.resource)}; });
  return output::usage_area(frame, points);
}

std::string size_line(const Frame& frame, const Run& run) {
  long y = frame.y(amount_in(run.sizes.front().requests, frame.resource));
  std::string path = fmt::format("M{} {}", Frame::left, y);
  for (const Size& size : run.sizes) {
    if (const long next = frame.y(amount_in(size.requests, frame.resource)); next != std::exchange(y, next)) {
      path += fmt::format("H{}V{}", frame.x(size.after), y);
    }
  }
  return fmt::format(R"(<path d="{}H{}"/>)", path, frame.right);
}

/// Each algorithm has its own lane above the plot.
std::string kill_marks(const Frame& frame, const Run& run, std::size_t lane) {
  std::string svg;
  long last_x = 0;
  for (const Time at : run.kills) {
    if (const long x = frame.x(at); x != std::exchange(last_x, x)) {
      svg += fmt::format(R"(<circle cx="{}" cy="{}" r="3.5"><title>Killed at {}</title></circle>)", x, 5 + 8 * lane,
                         to_rfc3339(at));
    }
  }
  return svg;
}

}  // namespace

std::string plot(const Result& result, Resource resource, Duration warm_up) {
  const auto [first, last] = std::ranges::minmax(result.trace.rows, {}, &Row::at);
  const Frame frame{.resource = resource,
                    .first = first.at,
                    .last = last.at,
                    .highest = highest_of(result, resource, first.at + warm_up)};
  std::string svg = fmt::format(
      R"(<svg viewBox="0 0 1000 220" role="img" aria-label="Usage and requests of {}"><rect class="warm-up" x="{}" y="{}" width="{}" height="{}"/>)",
      name_of(resource), Frame::left, Frame::top, frame.x(first.at + warm_up) - Frame::left,
      Frame::bottom - Frame::top);
  svg += output::axes(frame) + usage_area(frame, result.trace.rows);
  for (std::size_t index = 0; index < algorithms.size(); ++index) {
    const Run& run = result.runs.at(index);
    svg += fmt::format(R"(<g class="{}">{}{}</g>)", name_of(algorithms.at(index)), size_line(frame, run),
                       resource == Resource::memory ? kill_marks(frame, run, index) : "");
  }
  return svg + "</svg>\n";
}

}  // namespace snug::replay
