#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "model/units.h"

/// What the words above a column say about it.
namespace snug::replay {

enum Role : std::uint8_t { time_role, cpu_role, memory_role };

struct Heading {
  Role role{};
  std::optional<double> unit;  ///< In cores or bytes, if it names one.
  bool exact = false;          ///< It names nothing but the resource and its unit, and so outranks one that says more.
};

/// Of `cpu_cores`, of a legend such as `Memory Usage (WSS)`, or of the query behind a panel. Empty for all that may
/// be something else than time or usage.
std::optional<Heading> heading_of(std::string_view field);

/// Of a cell in a row of units, such as `millicores` or `[MiB]`.
std::optional<double> unit_of(std::string_view field, Role role);

/// What exporters write where there is no reading.
bool is_gap(std::string_view field);

/// What they write in place of a time, in a row that sums up the others.
bool is_summary(std::string_view field);

}  // namespace snug::replay
