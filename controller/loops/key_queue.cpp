#include "controller/loops/key_queue.h"

#include <algorithm>
#include <ranges>

#include "platform/log/log.h"

namespace snug {
namespace {

using namespace std::chrono_literals;

Duration back_off(int failures) { return std::min<Duration>(250ms * (1 << std::min(failures, 8)), 1min); }

}  // namespace

KeyQueue::KeyQueue(const Executor& executor, std::size_t width, Handler handler)
    : executor_(executor), width_(width), handler_(std::move(handler)) {
  spawn(executor, run());
}

void KeyQueue::add(const Key& key, Urgency urgency) {
  Entry& entry = entries_[key];
  // A failing write must not be repeated at the pace of events, some of which it may cause itself.
  if (entry.wanted >= urgency || (entry.failures > 0 && entry.due && urgency == Urgency::routine)) {
    return;
  }
  entry.wanted = urgency;
  if (!entry.running) {
    line_up(key, urgency);
  }
}

bool KeyQueue::urgently_wanted(const Key& key) const {
  const auto found = entries_.find(key);
  return found != entries_.end() && found->second.wanted == Urgency::urgent;
}

Task<> KeyQueue::settle(Duration timeout) {
  const Instant deadline = steady_now() + timeout;
  for (Entry& entry : std::views::values(entries_)) {
    if (entry.wanted && !std::exchange(entry.awaited, true)) {
      ++unsettled_;
    }
  }
  while (unsettled_ > 0 && co_await settled_.wait(until(deadline))) {
  }
}

void KeyQueue::line_up(const Key& key, Urgency urgency) {
  (urgency == Urgency::urgent ? urgent_ : routine_).push_back(key);
  wake_.notify();
}

Task<> KeyQueue::run() {
  for (;;) {
    while (!timers_.empty() && timers_.begin()->first <= steady_now()) {
      const Key key = timers_.extract(timers_.begin()).value().second;
      entries_.at(key).due.reset();
      add(key);
    }
    start_from(urgent_, 2 * width_);
    // One in each turn of the loop, as a review waits for all that started before it.
    start_from(routine_, std::min(width_, running_ + 1));
    if (routine_.empty() || running_ >= width_) {
      co_await wake_.wait(timers_.empty() ? 1h : until(timers_.begin()->first));
    }
    co_await yield();
  }
}

void KeyQueue::start_from(std::deque<Key>& lane, std::size_t limit) {
  for (; !lane.empty() && running_ < limit; lane.pop_front()) {
    // A key that became urgent is in both lanes.
    const auto found = entries_.find(lane.front());
    if (found == entries_.end() || !found->second.wanted || found->second.running) {
      continue;
    }
    Entry& entry = found->second;
    if (const auto due = std::exchange(entry.due, std::nullopt)) {
      timers_.erase({*due, found->first});
    }
    entry.wanted.reset();
    entry.running = true;
    ++running_;
    spawn(executor_, handle(found->first));
  }
}

Task<> KeyQueue::handle(Key key) {
  Next next{.failed = true};
  try {
    next = co_await handler_(key);
  } catch (const std::exception& error) {
    log::error("could not handle a VPA", {{"vpa", to_string(key)}, {"error", error.what()}});
  }
  Entry& entry = entries_.at(key);
  entry.running = false;
  --running_;
  if (std::exchange(entry.awaited, false) && --unsettled_ == 0) {
    settled_.notify();
  }
  entry.failures = next.failed ? entry.failures + 1 : 0;
  if (next.failed && entry.wanted == Urgency::routine) {
    entry.wanted.reset();
  }
  if (entry.wanted) {
    line_up(key, *entry.wanted);
  } else if (next.failed || next.at) {
    const Duration wait = next.failed ? back_off(entry.failures) : std::clamp<Duration>(*next.at - now(), 50ms, 24h);
    entry.due = steady_now() + wait;
    timers_.emplace(*entry.due, key);
  } else {
    entries_.erase(key);
  }
  wake_.notify();
}

}  // namespace snug
