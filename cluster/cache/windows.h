#pragma once

#include <span>
#include <string>

#include "model/sizing_policy.h"

/// Disruption windows by the clocks of real places, from the system's time zone database.
namespace snug {

/// Whether the database has a zone of that name, such as `Europe/Berlin`.
bool is_time_zone(const std::string& name);

/// `now` if one of the windows is open, else when the first opens. `Time::max()` if none ever does.
Time next_open(std::span<const DisruptionWindow> windows, Time now);

}  // namespace snug
