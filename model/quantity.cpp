#include "model/quantity.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <ranges>

namespace snug {
namespace {

constexpr std::int64_t nanos_per_unit = 1'000'000'000;
constexpr std::int64_t largest_count = std::numeric_limits<std::int64_t>::max();
constexpr __int128 largest_nanos = __int128{largest_count} * nanos_per_unit;

/// Each is a thousand, or 1024, times the one before.
constexpr std::array<std::string_view, 10> decimal_suffixes{"n", "u", "m", "", "k", "M", "G", "T", "P", "E"};
constexpr std::array<std::string_view, 7> binary_suffixes{"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};

struct Suffix {
  Quantity::Format format{};
  std::int64_t power_of_ten = 0;
  std::int64_t power_of_1024 = 0;
};

/// Removes a leading sign, and says whether it was a minus.
bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) {
    text.remove_prefix(1);
  }
  return negative;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

std::optional<Suffix> parse_suffix(std::string_view text) {
  if (const auto* found = std::ranges::find(decimal_suffixes, text); found != decimal_suffixes.end()) {
    return Suffix{.format = Quantity::Format::decimal_si, .power_of_ten = 3 * (found - decimal_suffixes.begin()) - 9};
  }
  if (const auto* found = std::ranges::find(binary_suffixes, text); found != binary_suffixes.end()) {
    return Suffix{.format = Quantity::Format::binary_si, .power_of_1024 = found - binary_suffixes.begin()};
  }
  if (!text.starts_with('e') && !text.starts_with('E')) {
    return std::nullopt;
  }
  text.remove_prefix(1);
  const bool negative = take_sign(text);
  const std::string_view digits = take_digits(text);
  std::int64_t exponent = 0;
  if (!text.empty() || std::from_chars(digits.data(), digits.data() + digits.size(), exponent).ec != std::errc{}) {
    return std::nullopt;
  }
  exponent = std::min<std::int64_t>(exponent, std::numeric_limits<std::int32_t>::max());
  return Suffix{.format = Quantity::Format::decimal_exponent, .power_of_ten = negative ? -exponent : exponent};
}

/// Long multiplication, as a fraction may have more digits than any integer type holds.
std::string times_1024(std::string digits) {
  int carry = 0;
  for (char& digit : std::views::reverse(digits)) {
    carry += (digit - '0') * 1024;
    digit = static_cast<char>('0' + carry % 10);
    carry /= 10;
  }
  return std::to_string(carry) + digits;
}

/// digits * 10^power, rounded up and saturated.
__int128 shifted(std::string_view digits, std::int64_t power) {
  const auto dropped = static_cast<std::size_t>(std::clamp<std::int64_t>(-power, 0, std::ssize(digits)));
  const std::size_t kept = digits.size() - dropped;
  __int128 value = 0;
  for (const char digit : digits.substr(0, kept)) {
    value = std::min(value * 10 + (digit - '0'), largest_nanos);
  }
  for (; power > 0 && value > 0 && value < largest_nanos; --power) {
    value *= 10;
  }
  const bool inexact = digits.find_first_not_of('0', kept) != std::string_view::npos;
  return std::min(value + (inexact ? 1 : 0), largest_nanos);
}

/// As in Kubernetes, `up` means away from zero.
std::int64_t divided(__int128 nanos, std::int64_t unit, Rounding rounding) {
  __int128 count = nanos / unit;
  if (rounding == Rounding::up && nanos % unit != 0) {
    count += nanos > 0 ? 1 : -1;
  }
  return static_cast<std::int64_t>(std::clamp<__int128>(count, -largest_count, largest_count));
}

/// Divides by `base` as often as that is exact, and gives the number of times.
std::size_t remove_factors(__int128& value, int base) {
  std::size_t times = 0;
  for (; value % base == 0; value /= base) {
    ++times;
  }
  return times;
}

std::string canonical(__int128 nanos, Quantity::Format format) {
  if (nanos == 0) {
    return "0";
  }
  __int128 whole = nanos / nanos_per_unit;
  if (format == Quantity::Format::binary_si && nanos % nanos_per_unit == 0 && (whole >= 1024 || whole <= -1024)) {
    const std::size_t step = remove_factors(whole, 1024);
    return fmt::format("{}{}", whole, binary_suffixes.at(step));
  }
  const std::size_t step = remove_factors(nanos, 1000);
  const int exponent = 3 * static_cast<int>(step) - 9;
  if (format == Quantity::Format::decimal_exponent && exponent != 0) {
    return fmt::format("{}e{}", nanos, exponent);
  }
  return fmt::format("{}{}", nanos, decimal_suffixes.at(step));
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view spaces = " \t\n\v\f\r";
  text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
  return text.substr(0, text.find_last_not_of(spaces) + 1);
}

}  // namespace

std::optional<Quantity> Quantity::parse(std::string_view text) {
  text = trimmed(text);
  if (text.empty()) {
    return std::nullopt;
  }
  const bool negative = take_sign(text);
  std::string digits(take_digits(text));
  std::string_view fraction;
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    fraction = take_digits(text);
  }
  const std::optional<Suffix> suffix = parse_suffix(text);
  if (!suffix) {
    return std::nullopt;
  }
  digits += fraction;
  for (std::int64_t step = 0; step < suffix->power_of_1024; ++step) {
    digits = times_1024(std::move(digits));
  }
  const __int128 nanos = shifted(digits, suffix->power_of_ten + 9 - std::ssize(fraction));
  Quantity quantity;
  quantity.nanos_ = negative ? -nanos : nanos;
  quantity.format_ = suffix->format;
  return quantity;
}

std::int64_t Quantity::milli(Rounding rounding) const { return divided(nanos_, nanos_per_unit / 1000, rounding); }
std::int64_t Quantity::whole(Rounding rounding) const { return divided(nanos_, nanos_per_unit, rounding); }
std::string Quantity::to_string() const { return canonical(nanos_, format_); }

std::string to_string(Millicores amount) {
  return canonical(__int128{amount.count()} * (nanos_per_unit / 1000), Quantity::Format::decimal_si);
}

std::string to_string(Bytes amount) {
  return canonical(__int128{amount.count()} * nanos_per_unit, Quantity::Format::binary_si);
}

std::string to_text(Millicores amount) { return to_string(amount); }

std::string to_text(Bytes amount) {
  constexpr std::array units = {"Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
  if (std::string exact = to_string(amount); amount < Bytes(1024) || (exact.ends_with('i') && exact.size() <= 6)) {
    return exact;
  }
  double value = static_cast<double>(amount.count()) / 1024;
  std::size_t unit = 0;
  // Up to five digits of mebibytes, so that two sizes in one message seldom read alike.
  for (; value >= (unit == 1 ? 10240 : 1024); ++unit) {
    value /= 1024;
  }
  return fmt::format("{:g}{}", std::round(value * 10) / 10, units.at(unit));
}

std::string to_string(const Resources& resources) {
  const auto text = [](const auto& amount) { return amount ? to_text(*amount) : "-"; };
  return fmt::format("cpu {}/{}, memory {}/{}", text(resources.requests.cpu), text(resources.limits.cpu),
                     text(resources.requests.memory), text(resources.limits.memory));
}

}  // namespace snug
