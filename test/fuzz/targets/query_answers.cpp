#include "cli/replay/query_answers.h"

#include <cmath>

#include "test/fuzz/fuzz.h"

void snug::fuzz::try_input(std::string_view input) {
  try {
    for (const replay::Row& row : replay::parse_query_answers(input).rows) {
      require(std::isfinite(row.cores) && row.cores >= 0 && std::isfinite(row.bytes) && row.bytes >= 0);
    }
  } catch (const std::invalid_argument& error) {
    require(*error.what() != '\0');
  }
}
