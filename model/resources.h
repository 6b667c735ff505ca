#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "model/units.h"

namespace snug {

/// One value for each resource, picked by unit: `values.of<Bytes>()`.
template <class Cpu, class Memory = Cpu>
struct PerResource {
  Cpu cpu{};
  Memory memory{};

  template <Unit U>
  constexpr auto& of() {
    if constexpr (U::resource == Resource::cpu) {
      return cpu;
    } else {
      return memory;
    }
  }
  template <Unit U>
  constexpr const auto& of() const {
    if constexpr (U::resource == Resource::cpu) {
      return cpu;
    } else {
      return memory;
    }
  }

  bool operator==(const PerResource&) const = default;
};

/// A Kubernetes resource list, in which either entry may be missing.
using Amounts = PerResource<std::optional<Millicores>, std::optional<Bytes>>;

/// A sum over containers or pods, in which missing counts as zero.
using Totals = PerResource<Millicores, Bytes>;

template <Unit U>
U or_zero(const Amounts& amounts) {
  return amounts.of<U>().value_or(U{});
}

/// The value of one resource, where both have the same type.
auto& of(auto& values, Resource resource) { return resource == Resource::cpu ? values.cpu : values.memory; }

struct Resources {
  Amounts requests;
  Amounts limits;

  bool operator==(const Resources&) const = default;
};

/// The order of `std::string`. Names are so short that its call of `memcmp` costs more than the comparison.
struct NameOrder {
  using is_transparent = void;

  bool operator()(std::string_view a, std::string_view b) const {
    const auto [left, right] = std::mismatch(a.begin(), a.end(), b.begin(), b.end());
    return right != b.end() && (left == a.end() || std::char_traits<char>::lt(*left, *right));
  }
};

template <class T>
using ByName = std::map<std::string, T, NameOrder>;

template <class T>
const T* find_in(const ByName<T>& values, std::string_view name) {
  const auto found = values.find(name);
  return found == values.end() ? nullptr : &found->second;
}

/// The resources of a pod's containers, by container name.
using Sizes = ByName<Resources>;

/// The requests wanted for one pod, before `fit`, by container name. A resource without one is left alone.
using Aims = ByName<Amounts>;

}  // namespace snug
