#include "platform/json/time_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ctime>
#include <utility>

namespace snug {
namespace {

using namespace std::chrono_literals;

/// Reads a non-negative decimal number off the front of `text`.
std::optional<double> take_number(std::string_view& text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, std::chars_format::fixed);
  if (error != std::errc{} || !std::isfinite(value) || text.starts_with('-')) {
    return std::nullopt;
  }
  text = {end, text.end()};
  return value;
}

std::string date_and_clock(Time time) {
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(time - day);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}", int{date.year()}, unsigned{date.month()},
                     unsigned{date.day()}, clock.hours().count(), clock.minutes().count(), clock.seconds().count());
}

}  // namespace

std::optional<Time> parse_rfc3339(std::string_view text) {
  constexpr std::size_t separator = 10;
  constexpr std::size_t seconds_end = 19;
  if (text.size() <= seconds_end || text.find_first_of("Tt ") != separator) {
    return std::nullopt;
  }
  std::string head(text.substr(0, seconds_end));
  head[separator] = 'T';
  text.remove_prefix(seconds_end);
  const auto fraction = text.starts_with('.') ? take_number(text) : 0.0;
  const std::string zone = text == "z" ? "Z" : std::string(text);

  std::tm parts{};
  if (!fraction || strptime(head.c_str(), "%Y-%m-%dT%H:%M:%S", &parts) != head.c_str() + head.size() ||
      strptime(zone.c_str(), "%z", &parts) != zone.c_str() + zone.size()) {
    return std::nullopt;
  }
  const auto date = std::chrono::year(parts.tm_year + 1900) / (parts.tm_mon + 1) / parts.tm_mday;
  if (!date.ok()) {
    return std::nullopt;
  }
  return std::chrono::sys_days(date) + 1h * parts.tm_hour + 1min * parts.tm_min +
         1s * (parts.tm_sec - parts.tm_gmtoff) + Duration(std::lround(*fraction * 1000));
}

std::string to_rfc3339(Time time) { return date_and_clock(time) + "Z"; }

std::string to_rfc3339_micro(Time time) {
  return fmt::format("{}.{:03}000Z", date_and_clock(time),
                     (time - std::chrono::floor<std::chrono::seconds>(time)).count());
}

std::optional<Duration> parse_duration(std::string_view text) {
  constexpr double day = 86'400'000;
  constexpr double longest = 290 * 365 * day;  // As in Go.
  constexpr auto units = std::to_array<std::pair<std::string_view, double>>({{"ns", 1e-6},
                                                                             {"us", 1e-3},
                                                                             {"µs", 1e-3},
                                                                             {"ms", 1},
                                                                             {"s", 1e3},
                                                                             {"m", 6e4},
                                                                             {"h", 36e5},
                                                                             {"d", day},
                                                                             {"w", 7 * day},
                                                                             {"y", 365 * day}});
  if (text == "0") {
    return 0ms;
  }
  if (text.empty()) {
    return std::nullopt;
  }
  double total = 0;
  while (!text.empty()) {
    const auto count = take_number(text);
    const auto* unit = std::ranges::find_if(units, [&](const auto& u) { return text.starts_with(u.first); });
    if (!count || unit == units.end()) {
      return std::nullopt;
    }
    text.remove_prefix(unit->first.size());
    total += *count * unit->second;
  }
  return total <= longest ? std::optional(Duration(std::llround(total))) : std::nullopt;
}

std::string to_string(Duration duration) {
  constexpr auto units =
      std::to_array<std::pair<std::string_view, Duration>>({{"h", 1h}, {"m", 1min}, {"s", 1s}, {"ms", 1ms}});
  std::string text;
  for (const auto& [name, length] : units) {
    if (duration >= length) {
      text += fmt::format("{}{}", duration / length, name);
      duration %= length;
    }
  }
  return text.empty() ? "0s" : text;
}

}  // namespace snug
