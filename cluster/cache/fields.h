#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/object.h"
#include "model/quantity.h"
#include "model/resources.h"
#include "model/selector.h"
#include "platform/json/json.h"

/// The shapes that many Kubernetes objects share.
namespace snug {

/// A string, or in a custom resource a number.
std::optional<Quantity> decode_quantity(Json value);

template <Unit U>
std::optional<U> decode_amount(Json value, Rounding rounding = Rounding::up) {
  const auto quantity = decode_quantity(value);
  return quantity ? std::optional(quantity->as<U>(rounding)) : std::nullopt;
}

Amounts decode_amounts(Json list, Rounding rounding = Rounding::up);
Resources decode_resources(Json requirements);

std::optional<int> decode_int(Json value);
std::vector<std::string> decode_strings(Json array);
Labels decode_labels(Json map);

/// A list of `{key, operator, values}`.
Selector decode_requirements(Json expressions, std::string_view key = "key");
/// A plain map, in which each label must be equal.
Selector decode_label_map(Json map);
std::optional<Selector> decode_label_selector(Json selector);

/// From `{apiVersion, kind, name}`.
OwnerRef decode_reference(Json reference);
/// The same for one that a person wrote, who may leave out a well-known kind's group, or give a retired one.
OwnerRef decode_target(Json reference);
std::optional<OwnerRef> decode_controller(Json object);

/// The entry of that type in `status.conditions`.
Json find_condition(Json object, std::string_view type);
bool condition_holds(Json object, std::string_view type);

/// The items of `a, b,c`.
std::vector<std::string_view> split_list(std::string_view text);

/// An annotation's `true` or `false`, however people capitalise or pad it.
std::optional<bool> decode_switch(std::string_view text);

/// An annotation's duration, such as `36h` or `7d`, likewise.
std::optional<Duration> decode_duration(std::string_view text);

}  // namespace snug
