#include "cli/output/document.h"

#include <fmt/core.h>
#include <yaml-cpp/emitter.h>

#include <cctype>
#include <nlohmann/json.hpp>

#include "cli/output/text.h"
#include "platform/json/quote.h"
#include "platform/json/time_text.h"

namespace snug::output {
namespace {

/// Kubernetes reads YAML 1.1, in which a bare `Off` or `no` is false, and `1e3` a number.
bool needs_quotes(const std::string& text) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '.' || c == '/'; };
  const std::string lower = lower_case(text);
  constexpr std::array words = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"};
  return text.empty() || lower.front() < 'a' || !std::ranges::all_of(text, is_plain) ||
         std::ranges::find(words, lower) != words.end();
}

void emit(YAML::Emitter& out, const std::string& text) {
  out << (needs_quotes(text) ? YAML::DoubleQuoted : YAML::Auto) << text;
}

void emit(YAML::Emitter& out, const nlohmann::ordered_json& value) {
  if (value.is_string()) {
    emit(out, value.get_ref<const std::string&>());
  } else if (value.is_null()) {
    out << YAML::LowerNull << YAML::Null;
  } else if (!value.is_structured()) {
    out << value.dump();
  } else {
    out << (value.empty() ? YAML::Flow : YAML::Block) << (value.is_object() ? YAML::BeginMap : YAML::BeginSeq);
    for (const auto& item : value.items()) {
      if (value.is_object()) {
        emit(out, item.key());
      }
      emit(out, item.value());
    }
    out << (value.is_object() ? YAML::EndMap : YAML::EndSeq);
  }
}

}  // namespace

Value::Value(std::string_view text) : json_(json_quote(text)) {}
Value::Value(double number) : json_(fmt::format("{:.4f}", number)) {}
Value::Value(Time time) : Value(to_rfc3339(time)) {}
Value::Value(const Resources& resources)
    : Value(object({{"requests", resources.requests}, {"limits", resources.limits}})) {}

Value Value::object(const Members& members) {
  Value all;
  all.json_ = "{";
  for (const auto& [name, value] : members) {
    all.json_ += (all.json_.size() > 1 ? "," : "") + json_quote(name) + ":" + value.json_;
  }
  all.json_ += "}";
  return all;
}

std::string Value::as_json() const { return nlohmann::ordered_json::parse(json_).dump(2, ' ', true) + "\n"; }

std::string Value::as_yaml() const {
  YAML::Emitter out;
  out << YAML::EscapeNonAscii;
  emit(out, nlohmann::ordered_json::parse(json_));
  return std::string(out.c_str()) + "\n";
}

std::string csv_text(std::string_view text) {
  const std::string safe = printable(text);
  const std::size_t first = safe.find_first_not_of(' ');
  std::string field = first != std::string::npos && first == safe.find_first_of("=+-@") ? "\"'" : "\"";
  for (const char c : safe) {
    field.append(c == '"' ? 2 : 1, c);
  }
  return field + '"';
}

}  // namespace snug::output
