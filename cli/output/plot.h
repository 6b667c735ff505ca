#pragma once

#include <span>
#include <string>

#include "model/units.h"

/// The parts of an SVG plot of one resource over time. Amounts are in cores or bytes.
namespace snug::output {

/// Where times and amounts lie in a `viewBox` that is 220 high, and 10 wider than `right`.
struct Frame {
  static constexpr int left = 56;
  static constexpr int top = 26;
  static constexpr int bottom = 196;

  Resource resource;
  Time first;
  Time last;
  double highest = 0;
  int right = 990;

  long x(Time at) const;
  long y(double amount) const;
};

struct Point {
  Time at;
  double amount = 0;
};

/// Labels, and lines of the class `grid`.
std::string axes(const Frame& frame);

/// Of the class `usage`. It shows the peak of each column of the plot, so that no spike is lost.
std::string usage_area(const Frame& frame, std::span<const Point> points);

/// The data of a path that holds each amount until the next, and breaks where none comes within `gap`.
std::string steps(const Frame& frame, std::span<const Point> points, Duration gap);

}  // namespace snug::output
