#include "cli/replay/synthetic.h"

#include <cmath>
#include <numbers>
#include <random>

namespace snug::replay {
namespace {

using namespace std::chrono_literals;

constexpr Time monday = std::chrono::sys_days(std::chrono::year(2026) / std::chrono::January / 5);
constexpr double mebibyte = 1 << 20;

struct Moment {
  double days;
  double hour;   ///< Of the day.
  double noise;  ///< From -1 to 1.
};

Row web(const Moment& now) {
  const double weekday = std::fmod(now.days, 7) < 5 ? 1 : 0.45;
  const double traffic = weekday * (1 - std::cos((now.hour - 2) / 12 * std::numbers::pi)) / 2;
  return {.cores = (0.25 + 1.1 * traffic) * (1 + 0.08 * now.noise),
          .bytes = (600 + 220 * traffic + 12 * now.noise) * mebibyte};
}

Row cache(const Moment& now) {
  return {.cores = 0.3 + 0.03 * now.noise, .bytes = (900 + 190 * std::fmod(now.days, 9) + 5 * now.noise) * mebibyte};
}

Row batch(const Moment& now) {
  const bool nightly = now.hour >= 1 && now.hour < 3;
  const bool weekly = nightly && std::fmod(now.days, 7) < 1;
  return {.cores = (nightly ? 1.6 : 0.15) * (1 + 0.1 * now.noise),
          .bytes = (400 + (nightly ? 700 : 0) + (weekly ? 900 : 0) + 30 * now.noise) * mebibyte};
}

Trace made_up(std::string name, Row (*usage)(const Moment&)) {
  std::minstd_rand random(static_cast<unsigned>(name.size()));
  Trace trace{.source = "synthetic sample", .name = std::move(name)};
  for (Duration age{}; age < std::chrono::days(14); age += 5min) {
    const double days = std::chrono::duration<double, std::chrono::days::period>(age).count();
    Row row = usage({.days = days,
                     .hour = 24 * std::fmod(days, 1),
                     .noise = 2 * static_cast<double>(random()) / std::minstd_rand::max() - 1});
    row.at = monday + age;
    trace.rows.push_back(row);
  }
  return trace;
}

}  // namespace

std::vector<Trace> synthetic_traces() {
  return {made_up("web", web), made_up("cache", cache), made_up("batch", batch)};
}

}  // namespace snug::replay
