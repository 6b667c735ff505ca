#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/units.h"

namespace snug {

/// The one declaration of a flag. Help, parsing and the checks on docs and chart all come from it.
struct Flag {
  enum class Form : std::uint8_t { value, toggle, positional, positionals };

  std::string names;  ///< `--namespace`, `-n,--namespace`, or `FILE` for a positional.
  std::string help;
  std::string type;
  std::string default_text;
  std::string group;
  Form form = Form::value;
  /// Called once per occurrence. Throws `std::invalid_argument` saying what was expected.
  std::function<void(const std::string&)> set;
  bool given = false;
  std::vector<std::string> values{};  ///< Of each occurrence.
};

/// A command's flags. Each is bound to a variable, whose value at that moment is the default.
class Flags {
 public:
  /// Names the help section of the flags that follow.
  void group(std::string name) { group_ = std::move(name); }

  void add(std::string names, bool& value, std::string help);
  void add(std::string names, std::string& value, std::string help);
  void add(std::string names, Duration& value, std::string help, Duration least = Duration(1));
  void add(std::string names, int& value, std::string help, int least = 0, int most = 1'000'000'000);
  void add(std::string names, double& value, std::string help, double least = 0, double most = 1e18);
  void add(std::string names, Millicores& value, std::string help);
  void add(std::string names, Bytes& value, std::string help);
  /// Joined by commas, or repeated. The first occurrence replaces the default.
  void add(std::string names, std::vector<std::string>& values, std::string help);
  void add_choice(std::string names, std::string& value, std::vector<std::string> choices, std::string help);
  void add(Flag flag);

  bool given(std::string_view names) const;
  std::vector<Flag>& all() { return flags_; }
  const std::vector<Flag>& all() const { return flags_; }

 private:
  std::string group_ = "Options";
  std::vector<Flag> flags_;
};

}  // namespace snug
