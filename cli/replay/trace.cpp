#include "cli/replay/trace.h"

#include <algorithm>

namespace snug::replay {

std::vector<Row> in_time_order(std::vector<Row> rows) {
  if (!std::ranges::is_sorted(rows, {}, &Row::at)) {
    std::ranges::sort(rows, {}, &Row::at);
  }
  rows.erase(std::ranges::unique(rows, {}, &Row::at).begin(), rows.end());
  return rows;
}

}  // namespace snug::replay
