#include "cli/replay/headings.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <string>
#include <vector>

namespace snug::replay {
namespace {

struct UnitName {
  Role role;
  std::string_view word;
  double worth;
};

constexpr auto unit_names = std::to_array<UnitName>({
    {cpu_role, "cores", 1},
    {cpu_role, "core", 1},
    {cpu_role, "millicores", 1e-3},
    {cpu_role, "mcores", 1e-3},
    {cpu_role, "m", 1e-3},
    {memory_role, "bytes", 1},
    {memory_role, "b", 1},
    {memory_role, "kib", 1 << 10},
    {memory_role, "ki", 1 << 10},
    {memory_role, "mib", 1 << 20},
    {memory_role, "mi", 1 << 20},
    {memory_role, "gib", 1 << 30},
    {memory_role, "gi", 1 << 30},
    {memory_role, "kb", 1e3},
    {memory_role, "mb", 1e6},
    {memory_role, "gb", 1e9},
});

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// In lower case. A query's label matchers are left out, and a percent sign is a word's letter.
std::vector<std::string> words_in(std::string_view field) {
  std::vector<std::string> words(1);
  bool in_braces = false;
  for (const unsigned char letter : field) {
    in_braces = letter == '{' || (in_braces && letter != '}');
    if (!in_braces && (std::isalnum(letter) != 0 || letter == '%')) {
      words.back() += static_cast<char>(std::tolower(letter));
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  std::erase(words, "");
  return words;
}

std::string letters_in(std::string_view field) {
  std::string letters;
  for (const std::string& word : words_in(field)) {
    letters += word;
  }
  return letters;
}

std::optional<double> worth_of_word(std::string_view word, Role role) {
  const auto* found =
      std::ranges::find_if(unit_names, [&](const UnitName& each) { return each.role == role && each.word == word; });
  return found == unit_names.end() ? std::nullopt : std::optional(found->worth);
}

/// A query's range, such as `5m`.
bool is_range(std::string_view word) {
  const std::size_t letters = word.find_first_not_of("0123456789");
  return letters > 0 && letters != std::string_view::npos && is_one_of(word.substr(letters), {"s", "m", "h"});
}

std::optional<Heading> described_heading(const std::vector<std::string>& words, Role role) {
  const auto has = [&](std::string_view word) { return std::ranges::find(words, word) != words.end(); };
  // Seconds of CPU are a counter, of which only the rate is usage.
  if (!(role == cpu_role ? has("cpu") : has("memory") || has("mem")) ||
      (has("seconds") && !has("rate") && !has("irate"))) {
    return std::nullopt;
  }
  Heading heading{.role = role};
  for (const std::string& word : words) {
    if (const auto worth = worth_of_word(word, role); worth && !heading.unit) {
      heading.unit = worth;
    } else if (!is_range(word) && !(role == cpu_role ? word == "cpu" : is_one_of(word, {"memory", "mem"})) &&
               !is_one_of(word, {"usage", "used", "use", "working", "set", "wss", "container", "pod", "namespace",
                                 "node", "seconds", "total", "sum", "max", "rate", "irate", "interval", "by"})) {
      return std::nullopt;
    }
  }
  // Alone, these may be a node's capacity.
  const bool is_usage = has("usage") || has("used") || has("use") || has("working") || has("wss");
  return is_usage ? std::optional(heading) : std::nullopt;
}

}  // namespace

std::optional<Heading> heading_of(std::string_view field) {
  const std::string letters = letters_in(field);
  if (is_one_of(letters, {"timestamp", "time", "datetime"})) {
    return Heading{.role = time_role, .exact = true};
  }
  for (const Role role : {cpu_role, memory_role}) {
    if (const std::string_view name = role == cpu_role ? "cpu" : "memory"; letters.starts_with(name)) {
      if (const auto unit = worth_of_word(std::string_view(letters).substr(name.size()), role);
          unit || letters == name) {
        return Heading{.role = role, .unit = unit, .exact = true};
      }
    }
    if (const auto heading = described_heading(words_in(field), role)) {
      return heading;
    }
  }
  return std::nullopt;
}

std::optional<double> unit_of(std::string_view field, Role role) { return worth_of_word(letters_in(field), role); }

bool is_gap(std::string_view field) {
  constexpr std::string_view starts_a_number = "0123456789";
  return field.empty() || field == "-" ||
         (starts_a_number.find(field.front()) == std::string_view::npos &&
          is_one_of(letters_in(field), {"nan", "null", "na", "none", "undefined", "nodata"}));
}

bool is_summary(std::string_view field) {
  return !field.empty() && std::isalpha(static_cast<unsigned char>(field.front())) != 0 &&
         is_one_of(letters_in(field), {"total", "totals", "grandtotal", "sum", "mean", "average", "avg", "median",
                                       "min", "max", "count", "last"});
}

}  // namespace snug::replay
