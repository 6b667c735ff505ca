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
double amount_in(const Amounts& amounts, Resource resource) {
  return resource == Resource::cpu ? units_of(or_zero<Millicores>(amounts)) / 1000 : units_of(or_zero<Bytes>(amounts));
}

using Part = Amounts Resources::*;

/// The highest request or limit that is scored, under any algorithm.
double highest_size(const Result& result, Part part, Resource resource, Time scored_from) {
  double highest = 0;
  for (const Run& run : result.runs) {
    highest = std::max(highest, amount_in(size_at(run, scored_from).*part, resource));
    for (const Size& size : run.sizes) {
      highest = std::max(highest, size.after >= scored_from ? amount_in(size.resources.*part, resource) : 0);
    }
  }
  return highest;
}

/// High enough for all usage and for the requests that are scored, and for the limits unless that would flatten the
/// rest. The starting size may run off the top.
double highest_of(const Result& result, Resource resource, Time scored_from) {
  constexpr double most_flattening = 3;
  double highest = std::max(resource == Resource::cpu ? 0.01 : units_of(1_Mi),
                            highest_size(result, &Resources::requests, resource, scored_from));
  for (const Row& row : result.trace.rows) {
    highest = std::max(highest, amount_in(row, resource));
  }
  const double limit = highest_size(result, &Resources::limits, resource, scored_from);
  return limit > highest * most_flattening ? highest * 1.2 : std::max(highest, limit) * 1.04;
}

std::string usage_area(const Frame& frame, const std::vector<Row>& rows) {
  std::vector<output::Point> points(rows.size());
  std::ranges::transform(rows, points.begin(),
                         [&](const Row& row) { return output::Point{row.at, amount_in(row, frame.resource)}; });
  return output::usage_area(frame, points);
}

std::string size_line(const Frame& frame, const Run& run, Part part) {
  long y = frame.y(amount_in(run.sizes.front().resources.*part, frame.resource));
  std::string path = fmt::format("M{} {}", Frame::left, y);
  for (const Size& size : run.sizes) {
    if (const long next = frame.y(amount_in(size.resources.*part, frame.resource)); next != std::exchange(y, next)) {
      path += fmt::format("H{}V{}", frame.x(size.after), y);
    }
  }
  return fmt::format(R"(<path class="{}" d="{}H{}"/>)", part == &Resources::limits ? "limit" : "request", path,
                     frame.right);
}

/// Each algorithm has its own lane above the plot.
std::string kill_marks(const Frame& frame, const Run& run, std::size_t lane) {
  std::string svg;
  std::pair<long, bool> last;
  for (const auto& [at, caused] : run.kills) {
    if (const long x = frame.x(at); std::pair(x, caused) != std::exchange(last, {x, caused})) {
      svg += fmt::format(R"(<circle class="{}" cx="{}" cy="{}" r="3"><title>Killed at {}{}</title></circle>)",
                         caused ? "caused" : "", x, 4 + 6 * lane, to_rfc3339(at),
                         caused ? ", below the template's limit" : "");
    }
  }
  return svg;
}

/// Where the plot cuts a limit off, its line runs along the top and says so.
std::string limit_label(const Frame& frame, double limit) {
  if (limit <= frame.highest) {
    return {};
  }
  return fmt::format(R"(<text x="{}" y="{}" text-anchor="end">limit off the scale, at up to {:.2f}Gi</text>)",
                     frame.right, Frame::top + 14, limit / units_of(1_Gi));
}

}  // namespace

std::string plot(const Result& result, Resource resource, Duration warm_up) {
  const auto [first, last] = std::ranges::minmax(result.trace.rows, {}, &Row::at);
  const Frame frame{.resource = resource,
                    .first = first.at,
                    .last = last.at,
                    .highest = highest_of(result, resource, first.at + warm_up)};
  std::string svg = fmt::format(
      R"(<svg viewBox="0 0 1000 220" role="img" aria-label="Usage and sizes of {}"><rect class="warm-up" x="{}" y="{}" width="{}" height="{}"/>)",
      name_of(resource), Frame::left, Frame::top, frame.x(first.at + warm_up) - Frame::left,
      Frame::bottom - Frame::top);
  svg += output::axes(frame) + usage_area(frame, result.trace.rows);
  for (std::size_t index = 0; index < algorithms.size(); ++index) {
    const Run& run = result.runs.at(index);
    const std::string limit_and_kills =
        resource == Resource::memory ? size_line(frame, run, &Resources::limits) + kill_marks(frame, run, index) : "";
    svg += fmt::format(R"(<g class="{}">{}{}</g>)", name_of(algorithms.at(index)),
                       size_line(frame, run, &Resources::requests), limit_and_kills);
  }
  svg += limit_label(frame, highest_size(result, &Resources::limits, resource, first.at + warm_up));
  return svg + "</svg>\n";
}

}  // namespace snug::replay
