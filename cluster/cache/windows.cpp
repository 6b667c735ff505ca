#include "cluster/cache/windows.h"

#include <cctz/civil_time.h>
#include <cctz/time_zone.h>

#include <algorithm>
#include <cctype>

namespace snug {
namespace {

/// The library would also take a path, or `localtime`, which differs from one machine to the next.
std::optional<cctz::time_zone> zone_named(const std::string& name) {
  const auto allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("/_+-").find(static_cast<char>(letter)) != std::string::npos;
  };
  cctz::time_zone zone;
  const bool found = !name.empty() && std::isupper(static_cast<unsigned char>(name.front())) != 0 &&
                     std::ranges::all_of(name, allowed) && cctz::load_time_zone(name, &zone);
  return found ? std::optional(zone) : std::nullopt;
}

/// A time that the clocks skip is the moment at which they do. One that they repeat is the first of the two.
Time moment_of(cctz::civil_day day, std::chrono::minutes time, const cctz::time_zone& zone) {
  return cctz::convert(cctz::civil_minute(day) + time.count(), zone);
}

Time next_open_of(const DisruptionWindow& window, Time now) {
  const std::optional<cctz::time_zone> zone = zone_named(window.time_zone);
  if (!zone) {
    return Time::max();
  }
  const cctz::civil_day today(cctz::convert(now, *zone));
  // Yesterday's may still be open, and next week's may lie in an hour that the clocks skip.
  for (cctz::civil_day day = today - 1; day <= today + 14; ++day) {
    const Time opens = std::max(moment_of(day, window.from, *zone), now);
    const Time shuts = moment_of(window.to > window.from ? day : day + 1, window.to, *zone);
    if (window.days[static_cast<std::size_t>(cctz::get_weekday(day))] && opens < shuts) {
      return opens;
    }
  }
  return Time::max();
}

}  // namespace

bool is_time_zone(const std::string& name) { return zone_named(name).has_value(); }

Time next_open(std::span<const DisruptionWindow> windows, Time now) {
  Time first = Time::max();
  for (const DisruptionWindow& window : windows) {
    first = std::min(first, next_open_of(window, now));
  }
  return first;
}

}  // namespace snug
