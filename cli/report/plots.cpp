#include "cli/report/plots.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/output/html.h"
#include "cli/output/plot.h"
#include "cli/output/text.h"
#include "recommender/estimate.h"

namespace snug::report {
namespace {

using namespace std::chrono_literals;

/// In cores or bytes.
template <Unit U>
double plotted(double units) {
  return U::resource == Resource::cpu ? units / 1000 : units;
}

/// One point at the start of each hour, and one at the end of the last.
template <Unit U>
std::vector<output::Point> hourly(const Week& week) {
  constexpr bool cpu = U::resource == Resource::cpu;
  std::vector<output::Point> points;
  const std::vector<LogAmount>& hours = cpu ? week.cpu_means : week.memory_peaks;
  if (!week.open) {
    return points;
  }
  Time at = *week.open - std::chrono::hours(hours.size());
  for (const LogAmount hour : hours) {
    points.push_back({at, plotted<U>(from_log(hour))});
    at += 1h;
  }
  const double open = cpu ? week.cpu_sum / std::max(week.cpu_samples, 1.0) : units_of(week.memory_peak.value_or(0_B));
  points.push_back({at, plotted<U>(open)});
  points.push_back({at + 1h, plotted<U>(open)});
  return points;
}

/// Without a past, it is drawn level at its present amount.
template <Unit U>
struct SizeLine {
  std::string_view name;
  std::optional<U> now;
  std::span<const output::Point> past;
};

template <Unit U>
output::Frame frame_for(std::span<const output::Point> usage, const std::vector<SizeLine<U>>& lines, Time now) {
  output::Frame frame{.resource = U::resource,
                      .first = now - 1h,
                      .last = now,
                      .highest = U::resource == Resource::cpu ? 0.01 : units_of(1_Mi),
                      .right = 530};
  const auto cover = [&](const output::Point& point) {
    frame.first = std::min(frame.first, point.at);
    frame.last = std::max(frame.last, point.at);
    frame.highest = std::max(frame.highest, point.amount * 1.04);
  };
  std::ranges::for_each(usage, cover);
  for (const SizeLine<U>& line : lines) {
    cover({now, plotted<U>(units_of(line.now.value_or(U{})))});
    std::ranges::for_each(line.past, cover);
  }
  return frame;
}

template <Unit U>
std::string plot(std::string_view title, std::span<const output::Point> usage, std::vector<SizeLine<U>> lines,
                 Duration step, Time now) {
  std::erase_if(lines, [](const SizeLine<U>& line) { return !line.now && line.past.empty(); });
  const output::Frame frame = frame_for(usage, lines, now);
  std::string key;
  std::string paths;
  for (const SizeLine<U>& line : lines) {
    key += fmt::format(R"(<tspan class="{0}" dx="8" fill="currentColor">{0}{1}</tspan>)", line.name,
                       line.now ? " " + output::readable(line.now) : "");
    const std::string path = line.past.empty() ? fmt::format("M{} {}H{}", output::Frame::left,
                                                             frame.y(plotted<U>(units_of(*line.now))), frame.right)
                                               : output::steps(frame, line.past, step);
    paths += fmt::format(R"(<g class="{}"><path d="{}"/></g>)", line.name, path);
  }
  return fmt::format(
      R"(<svg viewBox="0 0 540 220" role="img" aria-label="{0}"><text y="14">{0}{1}</text>{2}{3}{4}</svg>)", title, key,
      output::axes(frame), output::usage_area(frame, usage), paths);
}

template <Unit U>
std::string plot_container(const ContainerSize& container, const inspect::PastSizes& past, Time now) {
  const auto& lines = inspect::or_default(past.containers, container.name).of<U>();
  const std::vector<output::Point> usage = hourly<U>(container.usage);
  const std::optional<U> request = container.size.requests.of<U>();
  const std::optional<U> from_template = container.from_template.requests.of<U>();
  const bool sized = container.target.of<U>().has_value();
  const std::string_view title = U::resource == Resource::cpu ? "CPU, hourly mean" : "Memory, hourly peak";
  return plot<U>(usage.empty() ? "No usage known" : title, usage,
                 {{"request", request, inspect::or_default(lines, "request")},
                  {"limit", container.size.limits.of<U>(), inspect::or_default(lines, "limit")},
                  {"template", sized || from_template != request ? from_template : std::nullopt},
                  {"forecast", sized ? container.forecast.requests.of<U>() : std::nullopt}},
                 past.step, now);
}

template <Unit U>
std::string plot_all_pods(const inspect::PastSizes& past, Time now) {
  std::vector<SizeLine<U>> lines;
  for (const char* name : {"request", "limit", "template", "forecast"}) {
    lines.push_back({.name = name, .past = inspect::or_default(past.all_pods.of<U>(), name)});
  }
  return plot<U>(U::resource == Resource::cpu ? "CPU" : "Memory", {}, std::move(lines), past.step, now);
}

}  // namespace

std::string plots_of(const Entry& entry, const inspect::PastSizes& past, Time now) {
  std::string html;
  for (const ContainerSize& container : entry.containers) {
    const auto limits = [&](const Resources& size) {
      return fmt::format("cpu {}, memory {}", output::request_and_limit<Millicores>(size),
                         output::request_and_limit<Bytes>(size));
    };
    const std::string sizes = fmt::format(" <small>Template: {}. Forecast: {}.</small>",
                                          limits(container.from_template), limits(container.forecast));
    html += fmt::format("<h4>Container {}{}</h4><div>{}{}</div>", output::escaped(container.name),
                        entry.figures.sized > 0 ? sizes : "", plot_container<Millicores>(container, past, now),
                        plot_container<Bytes>(container, past, now));
  }
  if (!past.all_pods.cpu.empty() || !past.all_pods.memory.empty()) {
    html += fmt::format("<h4>All pods together</h4><div>{}{}</div>", plot_all_pods<Millicores>(past, now),
                        plot_all_pods<Bytes>(past, now));
  }
  return html;
}

}  // namespace snug::report
