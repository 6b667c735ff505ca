#include "platform/json/list_stream.h"

#include <algorithm>

namespace snug {

/// To just after the closing quote, or to the end of the text.
std::size_t ListStream::skip_string(std::size_t at) {
  while (at < text_.size() && text_[at] != '"') {
    at += text_[at] == '\\' ? 2 : 1;
  }
  in_string_ = at >= text_.size();
  if (!in_string_ && depth_ == 1) {
    after_items_key_ = std::string_view(text_).substr(string_begin_, at - string_begin_) == "items";
  }
  return in_string_ ? at : at + 1;
}

std::string ListStream::add(std::string_view piece) {
  text_ += piece;
  // The whole items are `text_[from, to)`, and the comma after them goes too.
  std::size_t from = 0;
  std::size_t to = 0;
  std::size_t taken = 0;
  while (read_ < text_.size()) {
    if (in_string_) {
      read_ = skip_string(read_);
      continue;
    }
    const char next = text_[read_++];
    if (items_begin_ > 0 && depth_ == 2 && (next == ',' || next == ']')) {
      from = items_begin_;
      to = read_ - 1;
      taken = (next == ',' ? read_ : to) - from;
    }
    if (next == '"') {
      in_string_ = true;
      string_begin_ = read_;
    } else if (next == '{' || next == '[') {
      items_begin_ = ++depth_ == 2 && next == '[' && after_items_key_ ? read_ : items_begin_;
    } else if ((next == '}' || next == ']') && --depth_ < 2) {
      items_begin_ = 0;
    }
  }
  std::string items = "[";
  items.append(text_, from, to - from).push_back(']');
  text_.erase(from, taken);
  for (std::size_t* place : {&read_, &string_begin_, &items_begin_}) {
    *place -= *place > from ? std::min(taken, *place - from) : 0;
  }
  return items;
}

}  // namespace snug
