#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace snug {

/// Takes the `items` out of a Kubernetes list while its text arrives, so that the list is never in memory whole. It
/// only finds where objects end: whether the text is JSON shows when the parts are parsed.
class ListStream {
 public:
  /// The items that `piece` completes, as the text of an array.
  std::string add(std::string_view piece);

  /// The list so far, less the items that were taken.
  const std::string& rest() const { return text_; }

 private:
  std::size_t skip_string(std::size_t at);

  std::string text_;
  std::size_t read_ = 0;         ///< One past the end of `text_`, if that ends within an escape.
  std::size_t items_begin_ = 0;  ///< Zero outside the items.
  std::size_t string_begin_ = 0;
  int depth_ = 0;
  bool in_string_ = false;
  bool after_items_key_ = false;
};

}  // namespace snug
