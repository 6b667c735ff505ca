#pragma once

#include <cstddef>
#include <string_view>

/// How many reviews may come at once, and what each may hold. Parsed and decoded, a short value takes many times its
/// length in memory.
namespace snug::review_limits {

inline constexpr std::size_t values = 50'000;     ///< Past it: 413.
inline constexpr std::size_t containers = 128;    ///< A pod with more goes in as it is.
inline constexpr std::size_t remarks = 32;        ///< Of errors and of warnings, in one answer.
inline constexpr std::size_t quoted_bytes = 400;  ///< Of any one text in an answer.

/// The API server speaks HTTP/1.1 to a webhook, so it opens a connection for each review that is under way.
inline constexpr std::size_t connections = 4000;
inline constexpr std::size_t waiting = 2500;  ///< Past it, a pod goes in as it is.
inline constexpr std::size_t buffered_bytes = 64 << 20;

/// The API server refuses a pod whose annotations are longer together.
inline constexpr std::size_t annotation_bytes = 256 << 10;

/// Of JSON text that is yet to be parsed. An empty list or object counts twice.
std::size_t count_values(std::string_view json);

}  // namespace snug::review_limits
