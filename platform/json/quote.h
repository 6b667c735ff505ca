#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace snug {

/// JSON text, with U+FFFD for bytes that are not UTF-8, so that it cannot throw.
std::string json_text(const nlohmann::json& value);

/// `text` as a JSON string, quotation marks included.
std::string json_quote(std::string_view text);

}  // namespace snug
