#include "cluster/cache/fields.h"

#include <strings.h>

#include <algorithm>
#include <cctype>
#include <limits>
#include <ranges>

#include "cluster/cache/decode.h"
#include "cluster/cache/kinds.h"
#include "platform/json/time_text.h"

namespace snug {
namespace {

Requirement::Operator decode_operator(std::string_view name) {
  using enum Requirement::Operator;
  static const ByName<Requirement::Operator> operators{
      {"NotIn", not_in}, {"Exists", exists}, {"DoesNotExist", does_not_exist}, {"Gt", greater_than}, {"Lt", less_than}};
  const auto found = operators.find(name);
  return found == operators.end() ? in : found->second;
}

}  // namespace

Key decode_key(Json object) {
  const Json metadata = object["metadata"];
  return {.ns = metadata["namespace"].string(), .name = metadata["name"].string()};
}

std::optional<Quantity> decode_quantity(Json value) {
  return value.number() ? Quantity::parse(value.dump()) : Quantity::parse(value.text());
}

Amounts decode_amounts(Json list, Rounding rounding) {
  return {.cpu = decode_amount<Millicores>(list["cpu"], rounding),
          .memory = decode_amount<Bytes>(list["memory"], rounding)};
}

Resources decode_resources(Json requirements) {
  return {.requests = decode_amounts(requirements["requests"]), .limits = decode_amounts(requirements["limits"])};
}

std::optional<int> decode_int(Json value) {
  using Limits = std::numeric_limits<int>;
  const auto number = value.integer();
  return number ? std::optional(static_cast<int>(std::clamp<std::int64_t>(*number, Limits::min(), Limits::max())))
                : std::nullopt;
}

std::vector<std::string> decode_strings(Json array) {
  std::vector<std::string> strings;
  for (const Json item : array.items()) {
    strings.push_back(item.string());
  }
  return strings;
}

Labels decode_labels(Json map) {
  const auto members = map.members();
  Labels labels;
  labels.reserve(members.size());
  for (const auto& [key, value] : members) {
    labels.emplace_back(key, value.text());
  }
  return labels;
}

Selector decode_requirements(Json expressions, std::string_view key) {
  Selector selector;
  for (const Json expression : expressions.items()) {
    selector.push_back({.key = expression[key].string(),
                        .op = decode_operator(expression["operator"].text()),
                        .values = decode_strings(expression["values"])});
  }
  return selector;
}

Selector decode_label_map(Json map) {
  Selector selector;
  for (const auto& [key, value] : map.members()) {
    selector.push_back({.key = std::string(key), .values = {value.string()}});
  }
  return selector;
}

std::optional<Selector> decode_label_selector(Json selector) {
  if (!selector.is_object()) {
    return std::nullopt;
  }
  Selector all = decode_label_map(selector["matchLabels"]);
  std::ranges::move(decode_requirements(selector["matchExpressions"]), std::back_inserter(all));
  return all;
}

OwnerRef decode_reference(Json reference) {
  const std::string_view api_version = reference["apiVersion"].text();
  const auto slash = api_version.find('/');
  return {.group = std::string(slash == std::string_view::npos ? "" : api_version.substr(0, slash)),
          .kind = reference["kind"].string(),
          .name = reference["name"].string()};
}

OwnerRef decode_target(Json reference) {
  OwnerRef target = decode_reference(reference);
  const auto* known = std::ranges::find(well_known_kinds, target.kind, &OwnerKind::kind);
  if (known != well_known_kinds.end() && (target.group.empty() || target.group == "extensions")) {
    target.group = known->group;
  }
  return target;
}

std::optional<OwnerRef> decode_controller(Json object) {
  for (const Json reference : object["metadata"]["ownerReferences"].items()) {
    if (reference["controller"].is_true()) {
      return decode_reference(reference);
    }
  }
  return std::nullopt;
}

Json find_condition(Json object, std::string_view type) {
  for (const Json condition : object["status"]["conditions"].items()) {
    if (condition["type"].text() == type) {
      return condition;
    }
  }
  return {};
}

std::vector<Condition> decode_conditions(Json object) {
  std::vector<Condition> conditions;
  for (const Json json : object["status"]["conditions"].items()) {
    conditions.push_back({.type = json["type"].string(),
                          .status = json["status"].string(),
                          .reason = json["reason"].string(),
                          .message = json["message"].string(),
                          .changed = json["lastTransitionTime"].time().value_or(Time{})});
  }
  return conditions;
}

bool condition_holds(Json object, std::string_view type) {
  return find_condition(object, type)["status"].text() == "True";
}

std::vector<std::string_view> split_list(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  std::vector<std::string_view> items;
  for (const auto part : std::views::split(text, ',')) {
    const std::string_view item(part.begin(), part.end());
    if (const auto first = item.find_first_not_of(blanks); first != std::string_view::npos) {
      items.push_back(item.substr(first, item.find_last_not_of(blanks) + 1 - first));
    }
  }
  return items;
}

std::optional<bool> decode_switch(std::string_view text) {
  const auto items = split_list(text);
  const std::string word(items.size() == 1 ? items.front() : "");
  if (strcasecmp(word.c_str(), "true") == 0) {
    return true;
  }
  return strcasecmp(word.c_str(), "false") == 0 ? std::optional(false) : std::nullopt;
}

std::optional<Duration> decode_duration(std::string_view text) {
  std::string plain;
  for (const unsigned char letter : text) {
    if (std::isspace(letter) == 0) {
      plain += static_cast<char>(std::tolower(letter));
    }
  }
  return parse_duration(plain);
}

}  // namespace snug
