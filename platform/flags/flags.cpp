#include "platform/flags/flags.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <memory>
#include <ranges>
#include <stdexcept>

#include "model/quantity.h"
#include "platform/json/time_text.h"

namespace snug {
namespace {

[[noreturn]] void refuse(std::string_view text, std::string_view expected) {
  throw std::invalid_argument(fmt::format("\"{}\" is not {}", text, expected));
}

bool one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

/// The spellings of Go's flags.
bool read_bool(std::string_view text) {
  const bool yes = one_of(text, {"true", "True", "TRUE", "t", "T", "1"});
  if (!yes && !one_of(text, {"false", "False", "FALSE", "f", "F", "0"})) {
    refuse(text, "true or false");
  }
  return yes;
}

template <class Number>
Number read_number(std::string_view text, Number least, Number most, std::string_view noun) {
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  const bool in_range = least <= value && value <= most;
  if (error != std::errc{} || end != text.end() || !in_range) {
    refuse(text, fmt::format("{} from {} to {}", noun, least, most));
  }
  return value;
}

Duration read_duration(std::string_view text, Duration least) {
  const auto duration = parse_duration(text);
  if (!duration || *duration < least) {
    refuse(text, fmt::format("a duration of at least {}, written like 30s or 1h30m", to_string(least)));
  }
  return *duration;
}

template <Unit U>
U read_amount(std::string_view text) {
  const auto quantity = Quantity::parse(text);
  if (!quantity || quantity->as<U>() < U{}) {
    refuse(text, U::resource == Resource::cpu ? "a quantity such as 500m or 2" : "a quantity such as 512Mi or 4Gi");
  }
  return quantity->as<U>();
}

template <class T, class Read>
Flag bound(std::string names, T& value, std::string help, std::string type, std::string default_text, Read read) {
  return {.names = std::move(names),
          .help = std::move(help),
          .type = std::move(type),
          .default_text = value == T{} ? "" : std::move(default_text),
          .set = [&value, read](const std::string& text) { value = read(text); }};
}

}  // namespace

void Flags::add(Flag flag) {
  flag.group = group_;
  flags_.push_back(std::move(flag));
}

void Flags::add(std::string names, bool& value, std::string help) {
  Flag flag = bound(std::move(names), value, std::move(help), "BOOL", "true", read_bool);
  flag.form = Flag::Form::toggle;
  add(std::move(flag));
}

void Flags::add(std::string names, std::string& value, std::string help) {
  add(bound(std::move(names), value, std::move(help), "TEXT", value, std::identity{}));
}

void Flags::add(std::string names, Duration& value, std::string help, Duration least) {
  add(bound(std::move(names), value, std::move(help), "DURATION", to_string(value),
            [=](std::string_view text) { return read_duration(text, least); }));
}

void Flags::add(std::string names, int& value, std::string help, int least, int most) {
  add(bound(std::move(names), value, std::move(help), "INT", fmt::to_string(value),
            [=](std::string_view text) { return read_number(text, least, most, "a whole number"); }));
}

void Flags::add(std::string names, double& value, std::string help, double least, double most) {
  add(bound(std::move(names), value, std::move(help), "NUMBER", fmt::to_string(value),
            [=](std::string_view text) { return read_number(text, least, most, "a number"); }));
}

void Flags::add(std::string names, Millicores& value, std::string help) {
  add(bound(std::move(names), value, std::move(help), "QUANTITY", to_string(value), read_amount<Millicores>));
}

void Flags::add(std::string names, Bytes& value, std::string help) {
  add(bound(std::move(names), value, std::move(help), "QUANTITY", to_string(value), read_amount<Bytes>));
}

void Flags::add(std::string names, std::vector<std::string>& values, std::string help) {
  const auto append = [given = std::make_shared<std::vector<std::string>>()](std::string_view text) {
    for (const auto part : std::views::split(text, ',')) {
      const std::string_view item(part.begin(), part.end());
      if (const auto first = item.find_first_not_of(' '); first != std::string_view::npos) {
        given->emplace_back(item.substr(first, item.find_last_not_of(' ') + 1 - first));
      }
    }
    return *given;
  };
  add(bound(std::move(names), values, std::move(help), "LIST", fmt::to_string(fmt::join(values, ",")), append));
}

void Flags::add_choice(std::string names, std::string& value, std::vector<std::string> choices, std::string help) {
  const auto choose = [choices](const std::string& text) {
    if (std::ranges::find(choices, text) == choices.end()) {
      refuse(text, fmt::format("one of {}", fmt::join(choices, ", ")));
    }
    return text;
  };
  add(bound(std::move(names), value, std::move(help), fmt::to_string(fmt::join(choices, "|")), value, choose));
}

bool Flags::given(std::string_view names) const {
  return std::ranges::any_of(flags_, [&](const Flag& flag) { return flag.given && flag.names == names; });
}

}  // namespace snug
