#pragma once

#include <span>
#include <string>

#include "cli/replay/result.h"

namespace snug::replay {

/// `12.34%`, `0.58`, `1.50Gi`, `3`, or `-` where nothing was scored.
std::string to_string(const Figure& figure, const Score& score);

/// `57 series, 433 days scored`
std::string describe(const Score& score);

/// One table per source, with the algorithms side by side.
std::string as_table(std::span<const Result> results);

/// Shares are fractions. A series that ends within the warm-up has null for its figures, unless there are caused
/// kills to tell of.
std::string as_json(std::span<const Result> results, const Rules& rules);

/// For each of the trace's rows, the requests and limits in force during it.
std::string sizes_as_csv(const Result& result, Algorithm algorithm);

}  // namespace snug::replay
