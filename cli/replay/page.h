#pragma once

#include <span>
#include <string>

#include "cli/replay/result.h"

namespace snug::replay {

/// One HTML page with the figures and a plot per series. It has no script and loads nothing.
std::string as_page(std::span<const Result> results, const Rules& rules);

}  // namespace snug::replay
