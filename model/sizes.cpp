#include "model/sizes.h"

#include <algorithm>

#include "model/quantity.h"

namespace snug {
namespace {

void for_each_value(auto& a, const Resources& b, const auto& visit) {
  visit(a.requests.cpu, b.requests.cpu);
  visit(a.requests.memory, b.requests.memory);
  visit(a.limits.cpu, b.limits.cpu);
  visit(a.limits.memory, b.limits.memory);
}

bool any_value(const Resources& a, const Resources& b, const auto& holds) {
  bool any = false;
  for_each_value(a, b, [&](const auto& left, const auto& right) { any = any || holds(left, right); });
  return any;
}

}  // namespace

Resources part_of(const Resources& resources, Resource resource) {
  if (resource == Resource::cpu) {
    return {.requests = {.cpu = resources.requests.cpu}, .limits = {.cpu = resources.limits.cpu}};
  }
  return {.requests = {.memory = resources.requests.memory}, .limits = {.memory = resources.limits.memory}};
}

Resources overlaid(Resources base, const Resources& over) {
  for_each_value(base, over, [](auto& value, const auto& other) { value = other ? other : value; });
  return base;
}

Sizes overlaid(Sizes base, const Sizes& over) {
  for (auto& [name, size] : base) {
    size = overlaid(size, size_of(over, name));
  }
  return base;
}

Resources highest(Resources a, const Resources& b) {
  for_each_value(a, b, [](auto& value, const auto& other) { value = std::max(value, other); });
  return a;
}

Resources sum(Resources a, const Resources& b) {
  for_each_value(a, b, [](auto& value, const auto& other) {
    if (other) {
      value = value ? *value + *other : *other;
    }
  });
  return a;
}

Resources lowest(Resources a, const Resources& b) {
  for_each_value(a, b, [](auto& value, const auto& other) { value = std::min(value, other); });
  return a;
}

Resources above(Resources a, const Resources& b) {
  for_each_value(a, b, [](auto& value, const auto& other) { value = value > other ? value : std::nullopt; });
  return a;
}

bool exceeds(const Resources& a, const Resources& b) {
  return any_value(a, b, [](const auto& left, const auto& right) { return left && right && *left > *right; });
}

bool exceeds(const Sizes& a, const Sizes& b) {
  return std::ranges::any_of(a, [&](const auto& entry) { return exceeds(entry.second, size_of(b, entry.first)); });
}

Sizes difference(const Sizes& from, const Sizes& to) {
  Sizes changed;
  for (auto [name, size] : to) {
    for_each_value(size, size_of(from, name), [](auto& value, const auto& before) {
      if (value == before) {
        value.reset();
      }
    });
    if (size != Resources{}) {
      changed.emplace(name, size);
    }
  }
  return changed;
}

const Resources& size_of(const Sizes& sizes, std::string_view container) {
  static constexpr Resources none;
  const auto found = sizes.find(container);
  return found == sizes.end() ? none : found->second;
}

bool noticeable(const Resources& from, const Resources& to) {
  return any_value(from, to, [](const auto& before, const auto& after) { return noticeable(before, after); });
}

std::string to_string(const Sizes& sizes) {
  std::string text;
  for (const auto& [name, size] : sizes) {
    text += (text.empty() ? "" : "; ") + name + ": " + to_string(size);
  }
  return text;
}

}  // namespace snug
