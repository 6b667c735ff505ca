#pragma once

#include <boost/asio/awaitable.hpp>
#include <chrono>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "model/units.h"

namespace snug {

/// A coroutine on the one thread. It starts when it is awaited or spawned, so it takes its arguments by value
/// unless they outlive it.
template <class T = void>
using Task = boost::asio::awaitable<T>;

using Executor = boost::asio::any_io_executor;

/// The wall clock, for timestamps.
Time now();

/// The monotonic clock, for deadlines.
using Instant = std::chrono::steady_clock::time_point;
inline Instant steady_now() { return std::chrono::steady_clock::now(); }
inline Duration until(Instant deadline) { return std::chrono::ceil<Duration>(deadline - steady_now()); }

/// Runs `task` beside the caller. An exception that escapes it is a broken invariant, and aborts.
void spawn(const Executor& executor, Task<> task);

Task<> sleep(Duration duration);

/// Lets all that is ready run first, network input included.
Task<> yield();

/// Keeps a long pass from holding the thread: `co_await pace.step()` yields once its slice is used up.
class Pace {
 public:
  Task<> step();

 private:
  Instant resumed_ = steady_now();
};

/// Runs `work(0)` to `work(count - 1)`, at most `width` at a time, and waits for them all.
Task<> for_each_concurrently(std::size_t count, std::size_t width, std::function<Task<>(std::size_t)> work);

/// Wakes waiting tasks. A notification that finds nobody waiting is kept for the next wait.
class Signal {
 public:
  Signal();

  void notify();
  /// False if the time ran out first.
  Task<bool> wait(Duration timeout);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Declare it before all that uses its executor. Tasks run only inside `run` and `run_until_stopped`.
class EventLoop {
 public:
  EventLoop();
  ~EventLoop();

  Executor executor();

  /// Runs until SIGTERM, SIGINT or `stop()`, and then until `farewell` ends, `grace` passes or a second signal comes.
  /// Last it destroys every unfinished task, while the objects that they refer to still exist. The loop is then spent.
  void run_until_stopped(std::function<Task<>()> farewell, Duration grace);
  void stop();

  /// Runs until `task` ends, and passes on its result or exception.
  void run(Task<> task);
  template <class T>
  T run(Task<T> task) {
    std::optional<T> result;
    run(store(std::move(task), result));
    return std::move(*result);
  }

 private:
  template <class T>
  static Task<> store(Task<T> task, std::optional<T>& result) {
    result.emplace(co_await std::move(task));
  }

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace snug
