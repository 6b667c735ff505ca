#include "cli/output/text.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cctype>
#include <cmath>
#include <cstdlib>

namespace snug::output {
namespace {

constexpr std::size_t line_width = 110;
constexpr std::size_t column_gap = 2;

std::string three_digits(double value) {
  return fmt::format(fmt::runtime(std::abs(value) < 100 ? "{:.3g}" : "{:.0f}"), value);
}

std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(printable(text), [](unsigned char c) { return (c & 0xc0) != 0x80; });
}

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

std::string readable(Millicores amount) {
  if (amount != 0_m && std::abs(amount.count()) < 1000) {
    return fmt::format("{}m", amount.count());
  }
  return three_digits(static_cast<double>(amount.count()) / 1000);
}

std::string readable(Bytes amount) {
  constexpr std::array units = {"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
  auto value = static_cast<double>(amount.count());
  std::size_t unit = 0;
  while (std::abs(value) >= 1023.5) {
    value /= 1024;
    ++unit;
  }
  return three_digits(value) + units.at(unit);
}

std::string readable(Duration duration) {
  const std::int64_t seconds = std::max<std::int64_t>(duration.count() / 1000, 0);
  const auto two = [](std::int64_t large, char large_unit, std::int64_t small, char small_unit) {
    return fmt::format("{}{}{}", large, large_unit, small > 0 ? fmt::format("{}{}", small, small_unit) : "");
  };
  const std::int64_t minutes = seconds / 60;
  const std::int64_t hours = minutes / 60;
  if (hours == 0) {
    return minutes < 2 ? fmt::format("{}s", seconds) : fmt::format("{}m", minutes);
  }
  return hours < 48 ? two(hours, 'h', minutes % 60, 'm') : two(hours / 24, 'd', hours % 24, 'h');
}

std::string count_of(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  std::ranges::transform(lowered, lowered.begin(), [](unsigned char c) { return std::tolower(c); });
  return lowered;
}

std::string printable(std::string_view text) {
  std::string safe;
  for (const unsigned char c : text) {
    // Terminals obey U+0080 to U+009F too.
    if (c >= 0x80 && c < 0xa0 && safe.ends_with('\xc2')) {
      safe.back() = ' ';
    } else {
      safe += c < ' ' || c == 0x7f ? ' ' : static_cast<char>(c);
    }
  }
  return safe;
}

void Screen::write(std::string_view text, Style style) {
  constexpr std::array codes = {0, 1, 2, 32, 33, 31};
  const int code = colour_ && !text.empty() ? codes.at(static_cast<std::size_t>(style)) : 0;
  text_ += code == 0 ? printable(text) : fmt::format("\033[{}m{}\033[0m", code, printable(text));
}

void Screen::line(std::string_view text, Style style) {
  write(text, style);
  text_ += '\n';
}

void Screen::paragraph(std::string_view text, std::size_t indent, Style style) {
  for (std::size_t margin = indent; !text.empty(); margin = indent + 2) {
    std::size_t end = text.size() + margin <= line_width ? text.size() : text.rfind(' ', line_width - margin);
    end = std::min(end == std::string_view::npos ? text.find(' ') : end, text.size());
    text_.append(margin, ' ');
    line(text.substr(0, end), style);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

void Screen::table(const std::vector<Row>& rows, std::size_t indent) {
  std::vector<std::size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], width_of(row[column].text));
    }
  }
  for (const Row& row : rows) {
    std::size_t owed = indent;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const Cell& cell = row[column];
      const std::size_t spare = widths[column] - width_of(cell.text);
      if (cell.text.empty()) {
        owed += spare + column_gap;
        continue;
      }
      text_.append(owed + (cell.right_aligned ? spare : 0), ' ');
      write(cell.text, cell.style);
      owed = (cell.right_aligned ? 0 : spare) + column_gap;
    }
    line();
  }
}

bool wants_colour() { return isatty(STDOUT_FILENO) != 0 && variable("NO_COLOR").empty() && variable("TERM") != "dumb"; }

}  // namespace snug::output
