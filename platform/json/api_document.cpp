#include "platform/json/api_document.h"

#include <algorithm>
#include <string>

namespace snug {
namespace {

/// With its sign, an integer of this many characters may not fit 64 bits.
constexpr std::size_t long_integer = 20;

/// A string, a number, or any one other character.
std::string_view first_token(std::string_view text) {
  if (text.front() != '"') {
    return text.substr(0, std::max<std::size_t>(text.find_first_not_of("0123456789+-.eE"), 1));
  }
  std::size_t end = 1;
  while (end < text.size() && text[end] != '"') {
    end += text[end] == '\\' ? 2 : 1;
  }
  return text.substr(0, end + 1);
}

std::string within_limits(std::string_view text) {
  std::string kept;
  for (std::size_t depth = 0; !text.empty();) {
    const std::string_view token = first_token(text);
    text.remove_prefix(token.size());
    const bool opens = token == "{" || token == "[";
    depth += opens ? 1 : 0;
    if (depth < JsonDocument::max_depth) {
      kept += token;
      kept += token.size() >= long_integer && token.find_first_of("\".eE") == std::string_view::npos ? ".0" : "";
    } else if (opens && depth == JsonDocument::max_depth) {
      kept += "null";
    }
    depth -= depth > 0 && (token == "}" || token == "]") ? 1 : 0;
  }
  return kept;
}

}  // namespace

JsonDocument api_document(std::string_view text) {
  try {
    return JsonDocument(text);
  } catch (const JsonError&) {
    return JsonDocument(within_limits(text));
  }
}

}  // namespace snug
