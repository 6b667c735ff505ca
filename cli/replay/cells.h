#pragma once

#include <optional>
#include <string_view>

#include "model/units.h"

/// Each reader throws `std::invalid_argument` with what completes "The value ...".
namespace snug::replay {

/// Whether a comma or a point marks this number's decimals; empty if it does not tell, as `12` and `1,234` do not.
std::optional<char> decimal_mark_in(std::string_view number);

/// Unix time in seconds or thousandths, millionths or billionths of them, or RFC 3339. No zone means UTC.
Time read_time(std::string_view text, std::optional<char> decimal_mark);

/// In cores or bytes. A plain number counts in `unit`; a quantity such as `250m` or `1.5 GiB` brings its own.
double read_amount(std::string_view text, Resource resource, double unit, std::optional<char> decimal_mark);

}  // namespace snug::replay
