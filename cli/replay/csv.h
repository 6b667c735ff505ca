#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace snug::replay {

/// What is wrong with one line.
struct LineError : std::runtime_error {
  LineError(std::size_t number, const std::string& cause) : std::runtime_error(cause), line(number) {}

  std::size_t line;
};

/// Splits text into records of fields, as RFC 4180 does but with any line ending. Blank records are skipped.
class CsvReader {
 public:
  CsvReader(std::string_view text, char delimiter) : rest_(text), delimiter_(delimiter) {}

  /// False at the end. Throws `LineError` on a quotation that never ends, or a record with too many fields.
  bool next();

  /// Without the quotes and spaces around them. Doubled quotes stay doubled.
  const std::vector<std::string_view>& fields() const { return fields_; }
  std::size_t line() const { return line_; }

 private:
  std::string_view take_field();

  std::string_view rest_;
  char delimiter_;
  std::size_t line_ = 0;
  std::size_t next_line_ = 1;
  std::vector<std::string_view> fields_;
};

}  // namespace snug::replay
