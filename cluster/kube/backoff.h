#pragma once

#include <random>

#include "model/units.h"

namespace snug::kube {

/// Between three quarters of `duration` and all of it, so that replicas and watches drift apart.
inline Duration jittered(Duration duration) {
  static std::minstd_rand random{std::random_device{}()};
  return Duration(std::uniform_int_distribution<Duration::rep>(duration.count() * 3 / 4, duration.count())(random));
}

/// Waits that double from 200 ms to 10 s.
class Backoff {
 public:
  Duration next() {
    last_ = std::clamp<Duration>(last_ * 2, Duration(200), std::chrono::seconds(10));
    return jittered(last_);
  }

  void reset() { last_ = {}; }

 private:
  Duration last_{};
};

}  // namespace snug::kube
