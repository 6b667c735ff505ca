#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>

/// One JSON object a line on standard error: `time`, `level`, `msg`, then the fields.
namespace snug::log {

enum class Level : std::uint8_t { debug, info, warning, error };

using Fields = std::initializer_list<std::pair<std::string_view, std::string_view>>;

void set_level(Level least);

void debug(std::string_view message, Fields fields = {});
void info(std::string_view message, Fields fields = {});
void warning(std::string_view message, Fields fields = {});
void error(std::string_view message, Fields fields = {});

}  // namespace snug::log
