#include "cli/replay/csv.h"

#include <algorithm>

namespace snug::replay {
namespace {

constexpr std::size_t most_fields = 10'000;

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view no_break_space = "\u00a0";
  while (text.starts_with(' ') || text.starts_with('\t') || text.starts_with(no_break_space)) {
    text.remove_prefix(text.starts_with(no_break_space) ? no_break_space.size() : 1);
  }
  while (text.ends_with(' ') || text.ends_with('\t') || text.ends_with(no_break_space)) {
    text.remove_suffix(text.ends_with(no_break_space) ? no_break_space.size() : 1);
  }
  return text;
}

/// Where the quotation that opens `text` closes.
std::size_t closing_quote(std::string_view text) {
  std::size_t quote = text.find('"', 1);
  while (quote != std::string_view::npos && text.substr(quote + 1).starts_with('"')) {
    quote = text.find('"', quote + 2);
  }
  return quote;
}

}  // namespace

bool CsvReader::next() {
  while (!rest_.empty()) {
    line_ = next_line_++;
    fields_.assign(1, take_field());
    while (rest_.starts_with(delimiter_)) {
      if (fields_.size() == most_fields) {
        throw LineError(line_, "the row has over 10,000 fields");
      }
      rest_.remove_prefix(1);
      fields_.push_back(take_field());
    }
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest_.size(), 1));
    if (!std::ranges::all_of(fields_, &std::string_view::empty) && !fields_.front().starts_with('#')) {
      return true;
    }
  }
  return false;
}

std::string_view CsvReader::take_field() {
  while (rest_.starts_with(' ')) {
    rest_.remove_prefix(1);
  }
  const std::size_t quoted = rest_.starts_with('"') ? closing_quote(rest_) : 0;
  if (quoted == std::string_view::npos) {
    throw LineError(line_, "a quotation mark is never closed");
  }
  std::size_t end = quoted;
  while (end < rest_.size() && rest_[end] != delimiter_ && rest_[end] != '\n' && rest_[end] != '\r') {
    ++end;
  }
  const std::string_view field = trimmed(rest_.substr(0, end));
  rest_.remove_prefix(end);
  if (quoted == 0) {
    return field;
  }
  next_line_ += std::ranges::count(field, '\n');
  return field.size() == quoted + 1 ? trimmed(field.substr(1, quoted - 1)) : field;
}

}  // namespace snug::replay
