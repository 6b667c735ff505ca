#include "model/selector.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace snug {
namespace {

using Operator = Requirement::Operator;

std::optional<std::int64_t> integer(std::string_view text) {
  std::int64_t value = 0;
  const auto result = std::from_chars(text.data(), text.data() + text.size(), value);
  return result.ec == std::errc{} && result.ptr == text.end() ? std::optional(value) : std::nullopt;
}

bool compares(const Requirement& requirement, std::string_view value) {
  const auto actual = integer(value);
  const auto bound = requirement.values.size() == 1 ? integer(requirement.values.front()) : std::nullopt;
  return actual && bound && (requirement.op == Operator::greater_than ? *actual > *bound : *actual < *bound);
}

bool holds(const Requirement& requirement, const Labels& labels) {
  const std::optional<std::string_view> value = label(labels, requirement.key);
  const bool listed = value && std::ranges::find(requirement.values, *value) != requirement.values.end();
  switch (requirement.op) {
    case Operator::in:
      return listed;
    case Operator::not_in:
      return !listed;
    case Operator::exists:
      return value.has_value();
    case Operator::does_not_exist:
      return !value;
    case Operator::greater_than:
    case Operator::less_than:
      return value && compares(requirement, *value);
  }
  return false;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  std::optional<Selector> selector() {
    Selector all;
    if (at_end()) {
      return all;
    }
    do {
      std::optional<Requirement> next = requirement();
      if (!next) {
        return std::nullopt;
      }
      all.push_back(std::move(*next));
    } while (take(","));
    return at_end() ? std::optional(std::move(all)) : std::nullopt;
  }

 private:
  std::optional<Requirement> requirement() {
    const bool negated = take("!");
    const std::string key = word();
    if (key.empty()) {
      return std::nullopt;
    }
    if (negated || at_end() || rest_.starts_with(',')) {
      return Requirement{key, negated ? Operator::does_not_exist : Operator::exists};
    }
    if (take("!=")) {
      return Requirement{key, Operator::not_in, {word()}};
    }
    if (take("==") || take("=")) {
      return Requirement{key, Operator::in, {word()}};
    }
    if (const bool greater = take(">"); greater || take("<")) {
      const Requirement comparison{key, greater ? Operator::greater_than : Operator::less_than, {word()}};
      return integer(comparison.values.front()) ? std::optional(comparison) : std::nullopt;
    }
    return set_requirement(key);
  }

  std::optional<Requirement> set_requirement(const std::string& key) {
    const std::string op = word();
    if ((op != "in" && op != "notin") || !take("(")) {
      return std::nullopt;
    }
    Requirement set{key, op == "in" ? Operator::in : Operator::not_in};
    do {
      set.values.push_back(word());
    } while (take(","));
    return take(")") ? std::optional(set) : std::nullopt;
  }

  std::string word() {
    skip_spaces();
    constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./";
    std::string found(rest_.substr(0, rest_.find_first_not_of(letters)));
    rest_.remove_prefix(found.size());
    return found;
  }

  bool take(std::string_view token) {
    skip_spaces();
    const bool found = rest_.starts_with(token);
    rest_.remove_prefix(found ? token.size() : 0);
    return found;
  }

  bool at_end() {
    skip_spaces();
    return rest_.empty();
  }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  std::string_view rest_;
};

std::string text_of(const Requirement& requirement) {
  const std::string values = fmt::format("{}", fmt::join(requirement.values, ","));
  const bool single = requirement.values.size() == 1;
  switch (requirement.op) {
    case Operator::in:
      return requirement.key + (single ? "=" + values : " in (" + values + ")");
    case Operator::not_in:
      return requirement.key + (single ? "!=" + values : " notin (" + values + ")");
    case Operator::exists:
      return requirement.key;
    case Operator::does_not_exist:
      return "!" + requirement.key;
    case Operator::greater_than:
      return requirement.key + ">" + values;
    case Operator::less_than:
      return requirement.key + "<" + values;
  }
  return {};
}

}  // namespace

std::optional<std::string_view> label(const Labels& labels, std::string_view key) {
  for (const auto& [name, value] : labels) {
    if (name == key) {
      return value;
    }
  }
  return std::nullopt;
}

bool matches(const Selector& selector, const Labels& labels) {
  return std::ranges::all_of(selector, [&](const Requirement& requirement) { return holds(requirement, labels); });
}

std::optional<Selector> parse_selector(std::string_view text) { return Parser(text).selector(); }

std::string to_string(const Selector& selector) {
  std::string text;
  for (const Requirement& requirement : selector) {
    text += (text.empty() ? "" : ",") + text_of(requirement);
  }
  return text;
}

}  // namespace snug
