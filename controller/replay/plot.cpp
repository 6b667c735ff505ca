#include "controller/replay/plot.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "controller/json/time_text.h"

namespace snug::replay {
namespace {

using namespace std::chrono_literals;

constexpr int left = 56;
constexpr int right = 990;
constexpr int top = 26;
constexpr int bottom = 196;

/// In cores or bytes.
double amount_in(const Row& row, Resource resource) { return resource == Resource::cpu ? row.cores : row.bytes; }
double amount_in(Totals requests, Resource resource) {
  return resource == Resource::cpu ? units_of(requests.cpu) / 1000 : units_of(requests.memory);
}

struct Frame {
  Resource resource;
  Time first;
  Time last;
  double highest = 0;

  long x(Time at) const {
    const Duration span = std::max(last - first, 1ms);
    return left + (std::clamp(at, first, last) - first) * (right - left) / span;
  }
  long y(double amount) const { return std::lround(bottom - std::min(amount / highest, 1.0) * (bottom - top)); }
};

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

std::string amount_axis(const Frame& frame) {
  const bool cpu = frame.resource == Resource::cpu;
  const bool large = frame.highest >= (cpu ? 1 : units_of(1_Gi));
  const double unit = cpu ? (large ? 1 : 1e-3) : units_of(large ? 1_Gi : 1_Mi);
  const std::string_view suffix = cpu ? (large ? "" : "m") : (large ? "Gi" : "Mi");
  const double span = frame.highest / unit;
  double step = std::pow(10, std::floor(std::log10(span / 5)));
  for (const double factor : {2.0, 2.5, 2.0}) {
    step *= span / step > 5 ? factor : 1;
  }
  std::string svg;
  for (int tick = 0; tick * step <= span; ++tick) {
    svg +=
        fmt::format(R"(<path class="grid" d="M{0} {1}H{2}"/><text x="{3}" y="{4}" text-anchor="end">{5:g}{6}</text>)",
                    left, frame.y(tick * step * unit), right, left - 6, frame.y(tick * step * unit) + 4, tick * step,
                    tick == 0 ? "" : suffix);
  }
  return svg;
}

std::string time_axis(const Frame& frame) {
  const Duration span = frame.last - frame.first;
  const Duration unit = span > 48h ? 24h : 1h;
  const Duration step = unit * (span / unit / 12 + 1);
  std::string svg;
  for (Time at = Time{} + (frame.first.time_since_epoch() / step + 1) * step; at < frame.last - span / 40; at += step) {
    const std::string text = to_rfc3339(at);
    svg += fmt::format(R"(<path class="grid" d="M{0} {1}v4"/><text x="{0}" y="{2}" text-anchor="middle">{3}</text>)",
                       frame.x(at), bottom, bottom + 17, unit == 1h ? text.substr(11, 5) : text.substr(0, 10));
  }
  return svg;
}

/// The peak of each column of the plot, so that no spike is lost.
std::string usage_area(const Frame& frame, const std::vector<Row>& rows) {
  std::map<long, double> peaks;
  for (const Row& row : rows) {
    double& peak = peaks[frame.x(row.at)];
    peak = std::max(peak, amount_in(row, frame.resource));
  }
  std::string path = fmt::format("M{} {}L", left, bottom);
  for (const auto& [x, peak] : peaks) {
    path += fmt::format("{} {} ", x, frame.y(peak));
  }
  return fmt::format(R"(<path class="usage" d="{}V{}z"/>)", path, bottom);
}

std::string size_line(const Frame& frame, const Run& run) {
  long y = frame.y(amount_in(run.sizes.front().requests, frame.resource));
  std::string path = fmt::format("M{} {}", left, y);
  for (const Size& size : run.sizes) {
    if (const long next = frame.y(amount_in(size.requests, frame.resource)); next != std::exchange(y, next)) {
      path += fmt::format("H{}V{}", frame.x(size.after), y);
    }
  }
  return fmt::format(R"(<path d="{}H{}"/>)", path, right);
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
      name_of(resource), left, top, frame.x(first.at + warm_up) - left, bottom - top);
  svg += amount_axis(frame) + time_axis(frame) + usage_area(frame, result.trace.rows);
  for (std::size_t index = 0; index < algorithms.size(); ++index) {
    const Run& run = result.runs.at(index);
    svg += fmt::format(R"(<g class="{}">{}{}</g>)", name_of(algorithms.at(index)), size_line(frame, run),
                       resource == Resource::memory ? kill_marks(frame, run, index) : "");
  }
  return svg + "</svg>\n";
}

}  // namespace snug::replay
