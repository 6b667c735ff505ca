#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/resources.h"
#include "model/units.h"

namespace snug {

enum class Rounding : std::uint8_t { up, down };

/// A Kubernetes `resource.Quantity`. Values too large to hold saturate.
class Quantity {
 public:
  enum class Format : std::uint8_t { decimal_si, binary_si, decimal_exponent };

  /// Empty where the API server would refuse the text.
  static std::optional<Quantity> parse(std::string_view text);

  /// In thousandths, and in whole units.
  std::int64_t milli(Rounding rounding) const;
  std::int64_t whole(Rounding rounding) const;

  template <Unit U>
  U as(Rounding rounding = Rounding::up) const {
    return U(U::resource == Resource::cpu ? milli(rounding) : whole(rounding));
  }

  /// The canonical spelling.
  std::string to_string() const;

 private:
  __int128 nanos_ = 0;
  Format format_ = Format::decimal_si;
};

/// Canonical quantities: CPU in decimal (`250m`, `2`), memory in binary (`250Mi`, else plain bytes).
std::string to_string(Millicores amount);
std::string to_string(Bytes amount);

/// For messages: `1500m`, `1200Mi`, `523.4Mi`, `30.3Gi`. Memory is rounded, so this is never for the API or a record.
std::string to_text(Millicores amount);
std::string to_text(Bytes amount);

/// For messages: `cpu 100m/200m, memory 128Mi/-`, each as request/limit.
std::string to_string(const Resources& resources);

}  // namespace snug
