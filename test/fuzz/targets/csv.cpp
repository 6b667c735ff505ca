#include "cli/replay/csv.h"

#include <cmath>

#include "cli/replay/trace_file.h"
#include "test/fuzz/fuzz.h"

void snug::fuzz::try_input(std::string_view input) {
  try {
    for (const replay::Row& row : replay::parse_trace(input).rows) {
      require(std::isfinite(row.cores) && row.cores >= 0 && std::isfinite(row.bytes) && row.bytes >= 0);
    }
  } catch (const replay::LineError& error) {
    require(error.line <= input.size() + 1 && *error.what() != '\0');
  }
}
