#pragma once

#include <cstddef>
#include <string_view>

/// What a review may hold, beyond the server's limits on bytes. Parsed and decoded, a short value takes many times its
/// length in memory.
namespace snug::review_limits {

inline constexpr std::size_t values = 50'000;     ///< Past it: 413.
inline constexpr std::size_t containers = 128;    ///< A pod with more goes in as it is.
inline constexpr std::size_t remarks = 32;        ///< Of errors and of warnings, in one answer.
inline constexpr std::size_t quoted_bytes = 400;  ///< Of any one text in an answer.

/// The API server refuses a pod whose annotations are longer together.
inline constexpr std::size_t annotation_bytes = 256 << 10;

/// Of JSON text that is yet to be parsed. An empty list or object counts twice.
std::size_t count_values(std::string_view json);

}  // namespace snug::review_limits
