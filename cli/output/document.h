#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/resources.h"

/// Output for programs.
namespace snug::output {

/// A part of a JSON or YAML document. CPU is in millicores and memory in bytes.
class Value {
 public:
  using Members = std::vector<std::pair<std::string_view, Value>>;

  Value() = default;
  Value(std::string_view text);
  Value(const std::string& text) : Value(std::string_view(text)) {}
  Value(const char* text) : Value(std::string_view(text)) {}
  Value(bool truth) : json_(truth ? "true" : "false") {}
  Value(int number) : json_(std::to_string(number)) {}
  Value(double number);
  Value(Time time);
  Value(const Resources& resources);
  template <Resource R>
  Value(Amount<R> amount) : json_(std::to_string(amount.count())) {}
  template <class T>
  Value(const std::optional<T>& value) : Value(value ? Value(*value) : Value()) {}
  template <class Cpu, class Memory>
  Value(const PerResource<Cpu, Memory>& each)
      : Value(object({{"cpuMillicores", each.cpu}, {"memoryBytes", each.memory}})) {}

  static Value or_null(std::string_view text) { return text.empty() ? Value() : Value(text); }
  static Value object(const Members& members);

  /// Of `convert` applied to each item.
  static Value list(const auto& items, const auto& convert) {
    Value all;
    all.json_ = "[";
    for (const auto& item : items) {
      all.json_ += (all.json_.size() > 1 ? "," : "") + Value(convert(item)).json_;
    }
    all.json_ += "]";
    return all;
  }

  std::string as_json() const;
  std::string as_yaml() const;

 private:
  std::string json_ = "null";
};

/// A quoted CSV field that no spreadsheet takes for a formula.
std::string csv_text(std::string_view text);

}  // namespace snug::output
