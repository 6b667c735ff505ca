#include "platform/json/quote.h"

#include <nlohmann/json.hpp>

namespace snug {

std::string json_text(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string json_quote(std::string_view text) { return json_text(text); }

}  // namespace snug
