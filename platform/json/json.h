#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/units.h"

namespace snug {

/// A read-only view into a `JsonDocument`. What is missing, null or of another type reads as empty, which is
/// how Kubernetes treats absent fields. It also keeps the parser's large header out of every decoder.
class Json {
 public:
  Json() = default;

  Json operator[](std::string_view key) const;

  bool present() const { return present_; }
  bool is_object() const;
  bool is_array() const;
  bool is_string() const;

  std::string_view text() const;
  std::string string() const { return std::string(text()); }
  std::optional<std::int64_t> integer() const;
  std::optional<double> number() const;
  bool is_true() const;
  std::optional<Time> time() const;
  std::vector<Json> items() const;
  std::vector<std::pair<std::string_view, Json>> members() const;

  /// Minified JSON text.
  std::string dump() const;

 private:
  friend struct JsonAccess;

  std::array<std::uintptr_t, 2> element_{};
  bool present_ = false;
};

struct JsonError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class JsonDocument {
 public:
  static constexpr std::size_t max_depth = 128;

  /// Throws `JsonError` on malformed text, or nesting deeper than `max_depth`.
  explicit JsonDocument(std::string_view text);
  JsonDocument(JsonDocument&&) noexcept;
  JsonDocument& operator=(JsonDocument&&) noexcept;
  ~JsonDocument();

  Json root() const;
  Json operator[](std::string_view key) const { return root()[key]; }

 private:
  struct Parsed;
  std::unique_ptr<Parsed> parsed_;
};

}  // namespace snug
