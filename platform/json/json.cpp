#include "platform/json/json.h"

#include <simdjson.h>

#include <bit>

#include "platform/json/time_text.h"

namespace snug {

namespace dom = simdjson::dom;

struct JsonAccess {
  static Json view(dom::element element) {
    Json json;
    json.element_ = std::bit_cast<decltype(json.element_)>(element);
    json.present_ = !element.is_null();
    return json;
  }

  template <class T>
  static std::optional<T> as(const Json& json) {
    T value{};
    if (!json.present_ || std::bit_cast<dom::element>(json.element_).get(value) != simdjson::SUCCESS) {
      return std::nullopt;
    }
    return value;
  }
};

Json Json::operator[](std::string_view key) const {
  const auto object = JsonAccess::as<dom::object>(*this);
  dom::element member;
  return object && object->at_key(key).get(member) == simdjson::SUCCESS ? JsonAccess::view(member) : Json();
}

bool Json::is_object() const { return JsonAccess::as<dom::object>(*this).has_value(); }
bool Json::is_array() const { return JsonAccess::as<dom::array>(*this).has_value(); }
bool Json::is_string() const { return JsonAccess::as<std::string_view>(*this).has_value(); }
std::string_view Json::text() const { return JsonAccess::as<std::string_view>(*this).value_or(""); }
std::optional<std::int64_t> Json::integer() const { return JsonAccess::as<std::int64_t>(*this); }
std::optional<double> Json::number() const { return JsonAccess::as<double>(*this); }
bool Json::is_true() const { return JsonAccess::as<bool>(*this).value_or(false); }
std::optional<Time> Json::time() const { return parse_rfc3339(text()); }

std::vector<Json> Json::items() const {
  std::vector<Json> items;
  if (const auto array = JsonAccess::as<dom::array>(*this)) {
    items.reserve(array->size());
    for (const dom::element item : *array) {
      items.push_back(JsonAccess::view(item));
    }
  }
  return items;
}

std::vector<std::pair<std::string_view, Json>> Json::members() const {
  std::vector<std::pair<std::string_view, Json>> members;
  if (const auto object = JsonAccess::as<dom::object>(*this)) {
    members.reserve(object->size());
    for (const auto member : *object) {
      members.emplace_back(member.key, JsonAccess::view(member.value));
    }
  }
  return members;
}

std::string Json::dump() const { return present_ ? simdjson::minify(std::bit_cast<dom::element>(element_)) : "null"; }

struct JsonDocument::Parsed {
  dom::document document;
};

JsonDocument::JsonDocument(std::string_view text) : parsed_(std::make_unique<Parsed>()) {
  dom::parser parser;
  auto error = parser.allocate(text.size(), max_depth);
  if (error == simdjson::SUCCESS) {
    error = parser.parse_into_document(parsed_->document, text.data(), text.size()).error();
  }
  if (error != simdjson::SUCCESS) {
    throw JsonError(std::string("not valid JSON: ") + simdjson::error_message(error));
  }
}

JsonDocument::JsonDocument(JsonDocument&&) noexcept = default;
JsonDocument& JsonDocument::operator=(JsonDocument&&) noexcept = default;
JsonDocument::~JsonDocument() = default;

Json JsonDocument::root() const { return JsonAccess::view(parsed_->document.root()); }

}  // namespace snug
