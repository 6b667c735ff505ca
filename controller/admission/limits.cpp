#include "controller/admission/limits.h"

namespace snug::review_limits {

std::size_t count_values(std::string_view json) {
  std::size_t count = 1;
  bool in_string = false;
  bool escaped = false;
  for (const char c : json) {
    if (in_string) {
      in_string = escaped || c != '"';
      escaped = !escaped && c == '\\';
    } else {
      in_string = c == '"';
      count += c == ',' || c == '[' || c == '{' ? 1 : 0;
    }
  }
  return count;
}

}  // namespace snug::review_limits
