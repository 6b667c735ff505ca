#pragma once

#include <functional>
#include <map>
#include <ranges>
#include <string>
#include <utility>

#include "model/object.h"

namespace snug {

template <class T>
auto in_namespace(const std::map<Key, T>& objects, const std::string& ns) {
  return std::ranges::subrange(objects.lower_bound({.ns = ns}), objects.lower_bound({.ns = ns + '\0'}));
}

/// The cached objects of one kind. An object keeps its address until it is erased.
template <class T>
class Store {
 public:
  /// Called once the change is made. `before` is null for a new object, `after` for one that is gone.
  using Observer = std::function<void(const Key& key, const T* before, const T* after)>;

  /// May add to an object before it is stored.
  using Mender = std::function<void(const T* before, T& after)>;

  explicit Store(Observer observer, Mender mender = {}) : observer_(std::move(observer)), mender_(std::move(mender)) {}

  void put(const Key& key, T value) {
    if (mender_) {
      mender_(find(key), value);
    }
    const auto [entry, added] = objects_.try_emplace(key);
    std::swap(entry->second, value);
    observer_(entry->first, added ? nullptr : &value, &entry->second);
  }

  void erase(const Key& key) {
    if (const auto gone = objects_.extract(key)) {
      observer_(gone.key(), &gone.mapped(), nullptr);
    }
  }

  const T* find(const Key& key) const {
    const auto found = objects_.find(key);
    return found == objects_.end() ? nullptr : &found->second;
  }

  const std::map<Key, T>& all() const { return objects_; }
  auto keys() const { return std::views::keys(objects_); }
  auto in(const std::string& ns) const { return std::views::values(in_namespace(objects_, ns)); }

 private:
  std::map<Key, T> objects_;
  Observer observer_;
  Mender mender_;
};

/// Resource versions of one kind are decimal numbers that only grow.
inline bool is_older_version(const std::string& a, const std::string& b) {
  return a.size() == b.size() ? a < b : a.size() < b.size();
}

/// Takes in the reply to a write, so that the next decision sees it even if the watch lags. It brings back nothing
/// that the watch has since deleted or moved on.
template <class T>
void put_reply(auto& store, T written) {
  const Key key = written.key;
  const T* cached = store.find(key);
  if (cached && is_older_version(cached->resource_version, written.resource_version)) {
    store.put(key, std::move(written));
  }
}

}  // namespace snug
