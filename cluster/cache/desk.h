#pragma once

#include <functional>
#include <memory>
#include <unordered_map>
#include <vector>

namespace snug {

/// The cached objects that are unpacked at present. Each keeps its address until the desk is cleared.
class Desk {
 public:
  /// What is unpacked during its life goes when it ends. It is for a long loop that cannot suspend.
  class Errand {
   public:
    explicit Errand(Desk& desk) : desk_(desk), kept_(desk.items_.size()) {}
    Errand(const Errand&) = delete;
    Errand& operator=(const Errand&) = delete;
    ~Errand() { desk_.clear(kept_); }

   private:
    Desk& desk_;
    std::size_t kept_;
  };

  /// Called when the first object is put on the empty desk, so that its clearing can be arranged.
  std::function<void()> on_first_use;

  /// `place` is the address of the packed object.
  template <class T>
  T* find(const void* place) const {
    const auto found = by_place_.find(place);
    return found == by_place_.end() ? nullptr : static_cast<T*>(found->second);
  }

  template <class T>
  T& add(const void* place, const std::shared_ptr<T>& object) {
    if (items_.empty() && on_first_use) {
      on_first_use();
    }
    items_.push_back({place, object});
    by_place_[place] = object.get();
    return *object;
  }

  /// The packed object is gone, and another may get its address.
  void forget(const void* place) { by_place_.erase(place); }

  void clear(std::size_t kept = 0) {
    for (; items_.size() > kept; items_.pop_back()) {
      forget(items_.back().place);
    }
  }

  std::size_t size() const { return items_.size(); }

 private:
  struct Item {
    const void* place;
    std::shared_ptr<void> object;
  };

  std::vector<Item> items_;
  std::unordered_map<const void*, void*> by_place_;
};

}  // namespace snug
