#include "cluster/kube/throttle.h"

namespace snug::kube {

namespace {

using Seconds = std::chrono::duration<double>;

/// Each takes a connection of its own.
constexpr int max_in_flight = 8;

}  // namespace

Throttle::Throttle(double qps, int burst) : qps_(qps), burst_(std::max(burst, 1)), tokens_(burst_) {}

Task<> Throttle::enter(bool urgent) {
  Lane& mine = lane(urgent);
  Signal turn = mine.waiting.emplace_back();
  if (mine.waiting.size() > 1) {
    co_await turn.wait(Duration::max());
  }
  for (Duration wait = wait_for(urgent); wait > Duration::zero(); wait = wait_for(urgent)) {
    co_await turn.wait(wait);
  }
  tokens_ -= 1;
  ++mine.in_flight;
  mine.waiting.pop_front();
  if (!mine.waiting.empty()) {
    mine.waiting.front().notify();
  }
}

void Throttle::leave(bool urgent) {
  Lane& mine = lane(urgent);
  --mine.in_flight;
  if (!mine.waiting.empty()) {
    mine.waiting.front().notify();
  }
}

void Throttle::pause(Duration duration) { paused_until_ = std::max(paused_until_, steady_now() + duration); }

Duration Throttle::wait_for(bool urgent) {
  if (lane(urgent).in_flight >= max_in_flight) {
    return Duration::max();
  }
  const Duration paused = urgent ? Duration::zero() : until(paused_until_);
  if (qps_ <= 0) {
    return paused;
  }
  const Instant moment = steady_now();
  tokens_ = std::min(burst_, tokens_ + Seconds(moment - std::exchange(refilled_, moment)).count() * qps_);
  const double missing = 1 - tokens_ - (urgent ? burst_ : 0);
  return std::max(paused, std::chrono::ceil<Duration>(Seconds(std::clamp(missing / qps_, 0.0, 3600.0))));
}

}  // namespace snug::kube
