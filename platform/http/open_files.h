#pragma once

#include <cstddef>

namespace snug::http {

/// Raises the process's limit on open files to `wanted`, or as near as it may, and gives the limit. Container runtimes
/// may start a process with a soft limit of 1024.
std::size_t allow_open_files(std::size_t wanted);

}  // namespace snug::http
