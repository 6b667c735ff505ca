#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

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
    T& object = added ? desk_.add(&entry->second, spare()) : unpacked(entry->second);
    entry->second = pack(value);
    std::swap(object, value);
    observer_(entry->first, added ? nullptr : &value, &object);
  }

  void erase(const Key& key) {
    last_found_ = objects_.end();
    if (const auto gone = objects_.extract(key)) {
      const T& object = unpacked(gone.mapped());
      desk_.forget(&gone.mapped());
      observer_(gone.key(), &object, nullptr);
    }
  }

  const T* find(const Key& key) const {
    const auto found = search(key);
    return found == objects_.end() ? nullptr : &unpacked(found->second);
  }

  /// These four unpack nothing.
  bool contains(const Key& key) const { return search(key) != objects_.end(); }
  auto keys() const { return std::views::keys(objects_); }
  auto keys_in(const std::string& ns) const { return std::views::keys(in_namespace(objects_, ns)); }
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
  using Objects = std::map<Key, Packed<T>>;

  /// The sanitizer finds a pointer that outlives the desk only if its object is freed.
  static constexpr std::size_t most_reused = __has_feature(address_sanitizer) ? 0 : 32;

  /// A pass goes through the keys in order, so most searches end where the last one did, or just after.
  Objects::const_iterator search(const Key& key) const {
    for (int tried = 0; tried < 2 && last_found_ != objects_.end(); ++tried, ++last_found_) {
      if (last_found_->first == key) {
        return last_found_;
      }
    }
    return last_found_ = objects_.find(key);
  }

  /// To unpack over a like object allocates next to nothing.
  std::shared_ptr<T> spare() const {
    const auto unused = std::ranges::find(reused_, 1, [](const auto& each) { return each.use_count(); });
    if (unused != reused_.end()) {
      return *unused;
    }
    return reused_.size() < most_reused ? reused_.emplace_back(std::make_shared<T>()) : std::make_shared<T>();
  }

  T& unpacked(const Packed<T>& packed) const {
    T* object = desk_.find<T>(&packed);
    if (object == nullptr) {
      object = &desk_.add(&packed, spare());
      unpack(packed, *object);
    }
    return *object;
  }

  Desk& desk_;
  Objects objects_;
  mutable Objects::const_iterator last_found_ = objects_.end();
  mutable std::vector<std::shared_ptr<T>> reused_;
  Store<T>::Observer observer_;
  Store<T>::Mender mender_;
};

}  // namespace snug
