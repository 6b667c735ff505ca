#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>

#include "model/units.h"

namespace snug::simulation {

/// The same on every standard library, which the distributions are not.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}
  int between(int least, int most) { return least + static_cast<int>(engine_() % (most - least + 1)); }
  bool percent(int chance) { return between(0, 99) < chance; }
  Duration seconds(int least, int most) { return std::chrono::seconds(between(least, most)); }
  template <class T>
  T one_of(std::initializer_list<T> values) {
    return std::data(values)[between(0, static_cast<int>(values.size()) - 1)];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace snug::simulation
