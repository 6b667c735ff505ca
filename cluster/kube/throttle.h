#pragma once

#include <deque>
#include <memory>

#include "platform/http/task.h"

namespace snug::kube {

/// Decides when each request may leave: a token bucket, and a cap on requests in flight, for two lanes.
/// Urgent requests may borrow one more burst, which routine ones then wait out.
class Throttle {
 public:
  /// A `qps` of 0 sets no rate.
  Throttle(double qps, int burst);

  /// Waits its turn. `leave` must follow.
  Task<> enter(bool urgent);
  void leave(bool urgent);

  /// Holds routine requests back, as the server asked.
  void pause(Duration duration);

 private:
  struct Lane {
    std::deque<Signal> waiting;
    int in_flight = 0;
  };

  Duration wait_for(bool urgent);
  Lane& lane(bool urgent) { return urgent ? urgent_ : routine_; }

  double qps_;
  double burst_;
  double tokens_;
  Instant refilled_ = steady_now();
  Instant paused_until_;
  Lane routine_;
  Lane urgent_;
};

}  // namespace snug::kube
