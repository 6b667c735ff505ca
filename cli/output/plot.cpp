#include "cli/output/plot.h"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "platform/json/time_text.h"

namespace snug::output {
namespace {

using namespace std::chrono_literals;

std::string amount_axis(const Frame& frame) {
  const bool cpu = frame.resource == Resource::cpu;
  const bool large = frame.highest >= (cpu ? 1 : 1 << 30);
  const double unit = cpu ? (large ? 1 : 1e-3) : (large ? 1 << 30 : 1 << 20);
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
                    Frame::left, frame.y(tick * step * unit), frame.right, Frame::left - 6,
                    frame.y(tick * step * unit) + 4, tick * step, tick == 0 ? "" : suffix);
  }
  return svg;
}

std::string time_axis(const Frame& frame) {
  const Duration span = frame.last - frame.first;
  const int most_ticks = frame.right / 80;
  const Duration unit = span > 48h ? 24h : 1h;
  const Duration step = unit * (span / unit / most_ticks + 1);
  std::string svg;
  for (Time at = Time{} + (frame.first.time_since_epoch() / step + 1) * step; at < frame.last - span / 40; at += step) {
    const std::string text = to_rfc3339(at);
    svg += fmt::format(R"(<path class="grid" d="M{0} {1}v4"/><text x="{0}" y="{2}" text-anchor="middle">{3}</text>)",
                       frame.x(at), Frame::bottom, Frame::bottom + 17,
                       unit == 1h ? text.substr(11, 5) : text.substr(0, 10));
  }
  return svg;
}

}  // namespace

long Frame::x(Time at) const {
  const Duration span = std::max(last - first, 1ms);
  return left + (std::clamp(at, first, last) - first) * (right - left) / span;
}

long Frame::y(double amount) const { return std::lround(bottom - std::min(amount / highest, 1.0) * (bottom - top)); }

std::string axes(const Frame& frame) { return amount_axis(frame) + time_axis(frame); }

std::string usage_area(const Frame& frame, std::span<const Point> points) {
  std::map<long, double> peaks;
  for (const Point& point : points) {
    double& peak = peaks[frame.x(point.at)];
    peak = std::max(peak, point.amount);
  }
  if (peaks.empty()) {
    return {};
  }
  std::string path = fmt::format("M{} {}L", peaks.begin()->first, Frame::bottom);
  for (const auto& [x, peak] : peaks) {
    path += fmt::format("{} {} ", x, frame.y(peak));
  }
  return fmt::format(R"(<path class="usage" d="{}V{}z"/>)", path, Frame::bottom);
}

std::string steps(const Frame& frame, std::span<const Point> points, Duration gap) {
  std::string path;
  for (std::size_t index = 0; index < points.size(); ++index) {
    const Point& point = points[index];
    const bool first = index == 0 || point.at - points[index - 1].at > gap;
    const bool last = index + 1 == points.size() || points[index + 1].at - point.at > gap;
    if (first) {
      path += fmt::format("M{} {}", frame.x(point.at) - (last ? 2 : 0), frame.y(point.amount));
    } else if (frame.y(point.amount) != frame.y(points[index - 1].amount)) {
      path += fmt::format("H{}V{}", frame.x(point.at), frame.y(point.amount));
    }
    path += last ? fmt::format("H{}", frame.x(point.at)) : "";
  }
  return path;
}

}  // namespace snug::output
