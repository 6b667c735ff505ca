#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/replay/trace.h"

namespace snug::replay {

/// Reads CSV with a time, a CPU and a memory column. The trace has no name. Throws `LineError`.
Trace parse_trace(std::string_view text);

/// CSV, or for a `.json` the answers of Prometheus. It may be gzipped. What this throws names the file, the line and
/// the cause.
Trace read_trace(const std::filesystem::path& file);

/// The files that the arguments name; a folder stands for every `.csv` and `.csv.gz` below it.
std::vector<std::filesystem::path> trace_files(std::span<const std::string> arguments);

/// The file's name without `.gz` and its extension.
std::string trace_name(const std::filesystem::path& file);

}  // namespace snug::replay
