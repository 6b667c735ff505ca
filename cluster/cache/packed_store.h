#pragma once

#include <map>
#include <optional>
#include <ranges>
#include <string>
#include <utility>

#include "cluster/cache/desk.h"
#include "cluster/cache/packing.h"
#include "cluster/cache/store.h"

namespace snug {

/// A `Store` for the kinds that a cluster has by the ten thousand. It keeps them packed, and unpacks onto the desk
/// those that are looked at. A key keeps its address until it is erased.
template <class T>
class PackedStore {
 public:
  PackedStore(Desk& desk, Store<T>::Observer observer, Store<T>::Mender mender = {})
      : desk_(desk), observer_(std::move(observer)), mender_(std::move(mender)) {}

  void put(const Key& key, T value) {
    if (mender_) {
      mender_(find(key), value);
    }
    const auto [entry, added] = objects_.try_emplace(key);
    T& object = added ? desk_.add<T>(&entry->second) : unpacked(entry->second);
    entry->second = pack(value);
    std::swap(object, value);
    observer_(entry->first, added ? nullptr : &value, &object);
  }

  void erase(const Key& key) {
    if (const auto gone = objects_.extract(key)) {
      const T& object = unpacked(gone.mapped());
      desk_.forget(&gone.mapped());
      observer_(gone.key(), &object, nullptr);
    }
  }

  const T* find(const Key& key) const {
    const auto found = objects_.find(key);
    return found == objects_.end() ? nullptr : &unpacked(found->second);
  }

  /// These three unpack nothing.
  bool contains(const Key& key) const { return objects_.contains(key); }
  auto keys() const { return std::views::keys(objects_); }
  /// The lowest key above that one, by which a loop that suspends finds its place again.
  std::optional<Key> after(const Key& key) const {
    const auto next = objects_.upper_bound(key);
    return next == objects_.end() ? std::nullopt : std::optional(next->first);
  }

  /// These two unpack each object that the loop comes to. The controller cannot afford that for all.
  auto all() const {
    return objects_ | std::views::transform([this](const auto& entry) {
             return std::pair<const Key&, const T&>(entry.first, unpacked(entry.second));
           });
  }
  auto in(const std::string& ns) const {
    return std::views::values(in_namespace(objects_, ns)) |
           std::views::transform([this](const Packed<T>& packed) -> const T& { return unpacked(packed); });
  }

 private:
  T& unpacked(const Packed<T>& packed) const {
    T* object = desk_.find<T>(&packed);
    if (object == nullptr) {
      object = &desk_.add<T>(&packed);
      unpack(packed, *object);
    }
    return *object;
  }

  Desk& desk_;
  std::map<Key, Packed<T>> objects_;
  Store<T>::Observer observer_;
  Store<T>::Mender mender_;
};

}  // namespace snug
