#pragma once

#include <compare>
#include <string>

namespace snug {

/// Names an object among those of its kind.
struct Key {
  std::string ns;
  std::string name;

  auto operator<=>(const Key&) const = default;
};

inline std::string to_string(const Key& key) { return key.ns + "/" + key.name; }

/// Names an owner or a target within one namespace. The version plays no part in identity.
struct OwnerRef {
  std::string group;
  std::string kind;
  std::string name;

  auto operator<=>(const OwnerRef&) const = default;
};

}  // namespace snug
