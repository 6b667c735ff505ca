#pragma once

#include <optional>

namespace snug::planning {

/// A stored value that is copied only once it is edited, since most passes change nothing.
template <class T>
class Revised {
 public:
  explicit Revised(const T& stored) : stored_(&stored) {}

  const T& operator*() const { return copy_ ? *copy_ : *stored_; }
  const T* operator->() const { return &**this; }

  T& edit() { return copy_ ? *copy_ : copy_.emplace(*stored_); }
  bool differs() const { return copy_ && *copy_ != *stored_; }

 private:
  const T* stored_;
  std::optional<T> copy_;
};

}  // namespace snug::planning
