#pragma once

#include <string>

#include "cli/output/document.h"
#include "cli/report/summary.h"

namespace snug::report {

std::string as_table(const Report& report, const inspect::Snapshot& snapshot, bool wide, bool colour);

/// One record for each workload.
std::string as_csv(const Report& report);

output::Value as_document(const Report& report, const inspect::Snapshot& snapshot);

/// One HTML page that loads nothing.
std::string as_page(const Report& report, const inspect::Snapshot& snapshot);

}  // namespace snug::report
