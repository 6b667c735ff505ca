#pragma once

#include <compare>
#include <string>
#include <unordered_map>

namespace snug {

/// Names an object among those of its kind.
struct Key {
  std::string ns;
  std::string name;

  auto operator<=>(const Key&) const = default;
};

/// For what is looked up often, and needs no order.
struct KeyHash {
  std::size_t operator()(const Key& key) const {
    return (31 * std::hash<std::string>{}(key.ns)) + std::hash<std::string>{}(key.name);
  }
};

template <class T>
using ByKey = std::unordered_map<Key, T, KeyHash>;

inline std::string to_string(const Key& key) { return key.ns + "/" + key.name; }

/// Names an owner or a target within one namespace. The version plays no part in identity.
struct OwnerRef {
  std::string group;
  std::string kind;
  std::string name;

  auto operator<=>(const OwnerRef&) const = default;
};

}  // namespace snug
