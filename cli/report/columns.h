#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/report/summary.h"

namespace snug::report {

/// A dash has no number.
struct Datum {
  std::string text = "-";
  std::optional<double> number;  ///< In cores, bytes or money.
};

/// One figure, as the table, the CSV and the page show it.
struct Column {
  std::string_view subject;  ///< `CPU`, `Memory` or `Cost`.
  std::string_view name;
  std::string key;  ///< For programs.
  bool wide = false;
  std::function<Datum(const Figures&)> of;
  bool last_in_csv = false;  ///< So that the other fields keep their places.
};

std::vector<Column> columns_for(const Prices& prices, bool wide);

/// `deployment/web`
std::string name_of(const Entry& entry);

/// The VPA's mode, or that there is no VPA.
std::string mode_of(const Entry& entry);

/// `3`, or `1/run` for a CronJob between runs.
std::string pods_of(const Entry& entry);

/// `1.5 CPU and 2Gi of memory`
std::string describe(const Totals& amounts);

/// For a reason in `Entry::kept`.
std::string_view how_to_free(Reason kept_by);

}  // namespace snug::report
