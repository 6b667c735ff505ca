#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace snug::http {

std::string to_base64(std::string_view bytes);

/// White space is ignored. Empty if the text is not base64.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace snug::http
