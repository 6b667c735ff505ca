#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/resources.h"

/// Text for people at a terminal.
namespace snug::output {

/// Rounded to about three digits: `250m`, `1.5`, `384Mi`, `2.25Gi`.
std::string readable(Millicores amount);
std::string readable(Bytes amount);

/// A dash for none.
template <Unit U>
std::string readable(std::optional<U> amount) {
  return amount ? readable(*amount) : "-";
}

/// `250m/1`, or `250m` if it has no limit.
template <Unit U>
std::string request_and_limit(const Resources& size) {
  const auto& limit = size.limits.of<U>();
  return readable(size.requests.of<U>()) + (limit ? "/" + readable(*limit) : "");
}

/// The two largest units: `40s`, `5m`, `3h20m`, `6d2h`.
std::string readable(Duration duration);

/// `1 pod`, `3 pods`
std::string count_of(std::size_t count, std::string_view noun);

std::string lower_case(std::string_view text);

/// With a space for each control character, so that text from the cluster cannot steer the terminal.
std::string printable(std::string_view text);

enum class Style : std::uint8_t { plain, strong, faint, good, warning, bad };

struct Cell {
  std::string text;
  Style style = Style::plain;
  bool right_aligned = false;
};

using Row = std::vector<Cell>;

/// Collects lines, all of whose text it makes `printable`.
class Screen {
 public:
  explicit Screen(bool colour) : colour_(colour) {}

  void line(std::string_view text = {}, Style style = Style::plain);

  /// Broken between words, and indented by two more after the first line.
  void paragraph(std::string_view text, std::size_t indent = 0, Style style = Style::plain);

  void table(const std::vector<Row>& rows, std::size_t indent = 0);

  const std::string& text() const { return text_; }

 private:
  void write(std::string_view text, Style style);

  bool colour_;
  std::string text_;
};

/// Standard output is a terminal that shows colours, and `NO_COLOR` is not set.
bool wants_colour();

}  // namespace snug::output
