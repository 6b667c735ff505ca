#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace snug {

/// A handful of pairs, so a vector is smaller and faster than a map.
using Labels = std::vector<std::pair<std::string, std::string>>;

std::optional<std::string_view> label(const Labels& labels, std::string_view key);

struct Requirement {
  enum class Operator : std::uint8_t { in, not_in, exists, does_not_exist, greater_than, less_than };

  std::string key;
  Operator op = Operator::in;
  std::vector<std::string> values;

  auto operator<=>(const Requirement&) const = default;
};

/// All requirements must hold, so an empty selector matches everything.
using Selector = std::vector<Requirement>;

bool matches(const Selector& selector, const Labels& labels);

/// Reads the string form (`app=web,tier in (a,b),!canary`); empty if it is malformed.
std::optional<Selector> parse_selector(std::string_view text);
std::string to_string(const Selector& selector);

}  // namespace snug
