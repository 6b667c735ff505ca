#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cluster/cache/vpa_validation.h"

namespace snug {

/// A JSON Patch (RFC 6902) for one object.
class JsonPatch {
 public:
  explicit JsonPatch(Json object) : annotations_(object["metadata"]["annotations"]) {}

  /// `value` is JSON text.
  void add(std::string_view path, std::string_view value);
  void remove(std::string_view path);
  void annotate(std::string_view key, std::string_view text);
  void remove_annotation(std::string_view key);

  /// Empty if it changes nothing.
  std::string text() const { return operations_.empty() ? "" : "[" + operations_ + "]"; }

 private:
  void append(const std::string& operation);

  Json annotations_;
  bool annotated_ = false;
  std::string operations_;
};

/// What the webhook says about one object.
struct Ruling {
  std::string patch;
  Validation findings;  ///< Any error refuses the object.
};

/// The AdmissionReview that answers `request`.
std::string encode_review(Json request, const Ruling& ruling);

}  // namespace snug
