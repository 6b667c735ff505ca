#pragma once

#include <string>
#include <vector>

#include "model/units.h"

namespace snug::replay {

/// A container's memory peaks above this, and its cores do not.
inline constexpr double least_bytes = 1e5;

/// One reading, with all the precision that it was recorded with.
struct Row {
  Time at;
  double cores = 0;
  double bytes = 0;

  bool operator==(const Row&) const = default;
};

/// The recorded usage of one container.
struct Trace {
  std::string source;  ///< Traces of one source are scored together.
  std::string name;
  std::vector<Row> rows;  ///< In the order given, which need not be that of time.
  std::size_t gaps = 0;   ///< Rows that were skipped, since they lack CPU or memory.
};

/// The rows by time, each time once.
std::vector<Row> in_time_order(std::vector<Row> rows);

}  // namespace snug::replay
