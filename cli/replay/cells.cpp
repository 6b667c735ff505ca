#include "cli/replay/cells.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <stdexcept>
#include <string>

#include "model/quantity.h"
#include "platform/json/time_text.h"

namespace snug::replay {
namespace {

constexpr std::string_view digits = "0123456789";

/// Whether `whole` is digits in threes, set apart by `separator`.
bool is_grouped(std::string_view whole, std::string_view separator) {
  const std::size_t first = whole.find_first_not_of(digits);
  if (first < 1 || first > 3 || whole.starts_with('0')) {
    return false;
  }
  whole.remove_prefix(first);
  while (whole.starts_with(separator) && whole.size() >= separator.size() + 3 &&
         whole.substr(separator.size(), 3).find_first_not_of(digits) == std::string_view::npos) {
    whole.remove_prefix(separator.size() + 3);
  }
  return whole.empty();
}

std::optional<double> parse_plain(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end() && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

/// With a decimal point and no grouping.
std::string respelled(std::string_view number, std::optional<char> decimal_mark) {
  if (!decimal_mark && number.find(',') != std::string_view::npos && is_grouped(number, ",")) {
    throw std::invalid_argument("could be a decimal or have thousands; export with a decimal point and no grouping");
  }
  const char mark = decimal_mark.value_or('.');
  const std::string_view whole = number.substr(0, number.find(mark));
  std::string text(whole);
  for (const std::string_view separator : {",", ".", " ", "'", "\u2019", "\u00a0", "\u202f"}) {
    if (is_grouped(whole, separator)) {
      std::erase_if(text, [](char c) { return digits.find(c) == std::string_view::npos; });
    }
  }
  if (text.find_first_of(".,") != std::string::npos) {
    throw std::invalid_argument(fmt::format("does not have \"{}\" as its decimal mark, as other values do", mark));
  }
  return whole.size() < number.size() ? text.append(".").append(number.substr(whole.size() + 1)) : text;
}

std::optional<double> parse_number(std::string_view text, std::optional<char> decimal_mark) {
  const auto plain = decimal_mark == ',' ? std::nullopt : parse_plain(text);
  return plain ? plain : parse_plain(respelled(text.substr(text.starts_with('+') ? 1 : 0), decimal_mark));
}

/// The number, and the letters after it.
std::pair<std::string_view, std::string_view> split_suffix(std::string_view text) {
  const std::string_view number = text.substr(0, text.find_last_of(digits) + 1);
  const std::string_view suffix = text.substr(number.size());
  return {number, suffix.substr(std::min(suffix.find_first_not_of(' '), suffix.size()))};
}

/// What one of `suffix` is in cores or bytes.
std::optional<double> worth_of(std::string_view suffix, Resource resource) {
  if (resource == Resource::cpu) {
    constexpr std::array<std::pair<std::string_view, double>, 3> parts{{{"m", 1e-3}, {"u", 1e-6}, {"n", 1e-9}}};
    const auto* part = std::ranges::find(parts, suffix, [](const auto& each) { return each.first; });
    return part == parts.end() ? std::nullopt : std::optional(part->second);
  }
  if (suffix == "m") {
    throw std::invalid_argument("is in thousandths of a byte; write Mi or M if that is meant");
  }
  const auto one =
      Quantity::parse(fmt::format("1{}", suffix.substr(0, suffix.size() - (suffix.ends_with('B') ? 1 : 0))));
  const std::int64_t bytes = one ? one->whole(Rounding::down) : 0;
  return bytes > 0 ? std::optional(static_cast<double>(bytes)) : std::nullopt;
}

std::optional<Time> parse_date(std::string_view text) {
  constexpr std::size_t minutes_end = 16;
  std::string full(text.ends_with(" UTC") ? text.substr(0, text.size() - 4) : text);
  if (full.size() == minutes_end) {
    full += ":00";
  }
  const auto zoned = parse_rfc3339(full);
  return zoned ? zoned : parse_rfc3339(full + "Z");
}

}  // namespace

std::optional<char> decimal_mark_in(std::string_view number) {
  const std::size_t last = number.find_last_of(".,");
  if (last == std::string_view::npos) {
    return std::nullopt;
  }
  const char mark = number[last];
  if (number.find(mark) != last) {
    return mark == '.' ? ',' : '.';
  }
  return is_grouped(split_suffix(number).first, number.substr(last, 1)) ? std::nullopt : std::optional(mark);
}

Time read_time(std::string_view text, std::optional<char> decimal_mark) {
  constexpr double latest_second = 1e10;
  const bool is_date = text.find_first_of(":/") != std::string_view::npos;
  if (const auto time = is_date ? parse_date(text) : std::nullopt; time >= Time{}) {
    return *time;
  }
  double seconds = is_date ? -1 : parse_number(text, decimal_mark).value_or(-1);
  for (int thousands = 0; thousands < 3 && seconds >= latest_second; ++thousands) {
    seconds /= 1000;
  }
  if (seconds < 0 || seconds >= latest_second) {
    throw std::invalid_argument("is neither Unix time nor a time such as 2026-01-31T14:05:00Z");
  }
  return Time(Duration(std::llround(seconds * 1000)));
}

double read_amount(std::string_view text, Resource resource, double unit, std::optional<char> decimal_mark) {
  const auto [number, suffix] = split_suffix(text);
  const std::optional<double> value = parse_number(number, decimal_mark);
  const std::optional<double> worth = suffix.empty() ? unit : worth_of(suffix, resource);
  if (!value || !worth) {
    throw std::invalid_argument(resource == Resource::cpu ? "is not a number or a quantity such as 250m"
                                                          : "is not a number or a quantity such as 1.5Gi");
  }
  if (*value < 0) {
    throw std::invalid_argument("is negative");
  }
  const double amount = *worth < 1 ? *value / std::round(1 / *worth) : *value * *worth;
  if (amount > (resource == Resource::cpu ? 1e4 : 1e14)) {
    throw std::invalid_argument(resource == Resource::cpu ? "is over 10,000 cores" : "is over 100 terabytes");
  }
  return amount;
}

}  // namespace snug::replay
