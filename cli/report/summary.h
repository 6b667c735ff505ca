#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "cli/report/entry.h"

namespace snug::report {

/// In any one currency and period.
struct Prices {
  double core = 0;
  double gib = 0;

  bool given() const { return core > 0 || gib > 0; }
  double of(const Totals& amounts) const;
};

enum class Order : std::uint8_t { waste, risk, name };

struct Rules {
  Prices prices;
  std::string label;  ///< To total by. Empty for the namespace.
  Order order = Order::waste;
};

struct Report {
  Rules rules;
  std::vector<Entry> entries;                           ///< In the rules' order.
  std::vector<std::size_t> at_risk;                     ///< Places in `entries`, worst first.
  std::vector<std::pair<std::string, Figures>> groups;  ///< Most waste first.
  Figures total;
};

Report summarise(const inspect::Snapshot& snapshot, const std::vector<Subject>& subjects, const Rules& rules);

/// The totals, as sentences.
std::vector<std::string> headlines(const Report& report);

}  // namespace snug::report
