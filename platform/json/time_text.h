#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/units.h"

namespace snug {

/// Reads `2026-01-02T03:04:05Z`, with any fraction or offset. A space may stand for the `T`.
std::optional<Time> parse_rfc3339(std::string_view text);

/// In whole seconds, as `metav1.Time`.
std::string to_rfc3339(Time time);

/// With six decimals, as `metav1.MicroTime`.
std::string to_rfc3339_micro(Time time);

/// Reads Go's durations (`1h30m`, `500ms`, `1.5s`), and Prometheus's `d`, `w` and `y`.
std::optional<Duration> parse_duration(std::string_view text);

/// The shortest spelling that `parse_duration` reads back.
std::string to_string(Duration duration);

}  // namespace snug
