#pragma once

#include <algorithm>
#include <chrono>
#include <compare>
#include <concepts>
#include <cstdint>
#include <limits>
#include <string_view>

namespace snug {

using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Duration>;

enum class Resource : std::uint8_t { cpu, memory };

constexpr std::string_view name_of(Resource resource) { return resource == Resource::cpu ? "cpu" : "memory"; }

/// A whole number of one resource's units. Arithmetic saturates, so no input can overflow it.
template <Resource R>
class Amount {
 public:
  static constexpr Resource resource = R;

  constexpr Amount() = default;
  constexpr explicit Amount(std::int64_t count) : count_(count) {}

  static constexpr Amount max() { return Amount(std::numeric_limits<std::int64_t>::max()); }
  static constexpr Amount saturated(__int128 count) {
    return Amount(static_cast<std::int64_t>(std::clamp<__int128>(count, -max().count_, max().count_)));
  }

  constexpr std::int64_t count() const { return count_; }

  friend constexpr auto operator<=>(Amount, Amount) = default;
  friend constexpr Amount operator+(Amount a, Amount b) { return saturated(__int128{a.count_} + b.count_); }
  friend constexpr Amount operator-(Amount a, Amount b) { return saturated(__int128{a.count_} - b.count_); }
  friend constexpr Amount operator*(Amount a, std::int64_t times) { return saturated(__int128{a.count_} * times); }
  constexpr Amount& operator+=(Amount other) { return *this = *this + other; }
  constexpr Amount& operator-=(Amount other) { return *this = *this - other; }

 private:
  std::int64_t count_ = 0;
};

using Millicores = Amount<Resource::cpu>;
using Bytes = Amount<Resource::memory>;

template <class T>
concept Unit = std::same_as<T, Millicores> || std::same_as<T, Bytes>;

/// Runs a rule once per resource: `for_each_resource([&]<Unit U>(U) { ... });`
constexpr void for_each_resource(auto&& rule) {
  rule(Millicores{});
  rule(Bytes{});
}

/// amount * numerator / denominator, exactly, for a non-negative amount and a positive denominator.
template <Unit U>
constexpr U scale_down(U amount, std::int64_t numerator, std::int64_t denominator) {
  return U::saturated(__int128{amount.count()} * numerator / denominator);
}

template <Unit U>
constexpr U scale_up(U amount, std::int64_t numerator, std::int64_t denominator) {
  return U::saturated((__int128{amount.count()} * numerator + denominator - 1) / denominator);
}

constexpr Bytes whole_mebibytes(Bytes amount) { return scale_up(amount, 1, 1 << 20) * (1 << 20); }

inline namespace literals {
constexpr Millicores operator""_m(unsigned long long n) { return Millicores::saturated(n); }
constexpr Millicores operator""_cores(unsigned long long n) { return Millicores::saturated(n) * 1000; }
constexpr Bytes operator""_B(unsigned long long n) { return Bytes::saturated(n); }
constexpr Bytes operator""_Mi(unsigned long long n) { return Bytes::saturated(n) * (1 << 20); }
constexpr Bytes operator""_Gi(unsigned long long n) { return Bytes::saturated(n) * (1 << 30); }
}  // namespace literals

}  // namespace snug
