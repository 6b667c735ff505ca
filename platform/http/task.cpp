#include "platform/http/task.h"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <csignal>
#include <cstdlib>
#include <vector>

#include "platform/log/log.h"

namespace snug {

namespace asio = boost::asio;

namespace {

using Completion = std::function<void(std::exception_ptr)>;

/// An admission request takes a few turns of the loop, and waits for at most one slice in each.
constexpr auto slice = std::chrono::microseconds(200);

void start(const Executor& executor, Task<> task, Completion completion) {
  asio::co_spawn(executor, std::move(task), std::move(completion));
}

void abort_on(const std::exception_ptr& escaped) {
  if (!escaped) {
    return;
  }
  try {
    std::rethrow_exception(escaped);
  } catch (const std::exception& error) {
    log::error("internal error", {{"error", error.what()}});
    std::abort();
  }
}

/// Asio would otherwise run the task's first steps inside `spawn`, perhaps from a half-built object's constructor.
Task<> after_the_caller(Task<> task) {
  co_await yield();
  co_await std::move(task);
}

struct Jobs {
  std::function<Task<>(std::size_t)> work;
  std::size_t count = 0;
  std::size_t started = 0;
  std::size_t finished = 0;
  Signal all_finished;
};

Task<> work_through(std::shared_ptr<Jobs> jobs) {
  while (jobs->started < jobs->count) {
    co_await jobs->work(jobs->started++);
    if (++jobs->finished == jobs->count) {
      jobs->all_finished.notify();
    }
  }
}

}  // namespace

void spawn(const Executor& executor, Task<> task) { start(executor, after_the_caller(std::move(task)), abort_on); }

Task<> sleep(Duration duration) {
  Signal never;
  co_await never.wait(duration);
}

Task<> yield() { co_await asio::post(co_await asio::this_coro::executor, asio::use_awaitable); }

Task<> Pace::step() {
  if (steady_now() - resumed_ >= slice) {
    co_await yield();
    resumed_ = steady_now();
  }
}

Task<> for_each_concurrently(std::size_t count, std::size_t width, std::function<Task<>(std::size_t)> work) {
  const auto jobs = std::make_shared<Jobs>(Jobs{.work = std::move(work), .count = count});
  const Executor executor = co_await asio::this_coro::executor;
  for (std::size_t worker = 0; worker < std::min(count, std::max<std::size_t>(width, 1)); ++worker) {
    spawn(executor, work_through(jobs));
  }
  while (jobs->finished < count) {
    co_await jobs->all_finished.wait(Duration::max());
  }
}

struct Signal::State {
  struct Waiter {
    asio::steady_timer timer;
    bool notified = false;
  };

  static Task<bool> wait(std::shared_ptr<State> state, Duration timeout) {
    if (std::exchange(state->kept, false)) {
      co_return true;
    }
    // The timer counts nanoseconds, which `Duration::max()` would overflow.
    const Duration bounded = std::min<Duration>(timeout, std::chrono::years(10));
    const Executor executor = co_await asio::this_coro::executor;
    const auto waiter = std::make_shared<Waiter>(Waiter{asio::steady_timer(executor, bounded)});
    std::erase_if(state->waiters, [](const auto& other) { return other.expired(); });
    state->waiters.push_back(waiter);
    boost::system::error_code cancelled;
    co_await waiter->timer.async_wait(asio::redirect_error(asio::use_awaitable, cancelled));
    co_return waiter->notified;
  }

  std::vector<std::weak_ptr<Waiter>> waiters;
  bool kept = false;
};

Signal::Signal() : state_(std::make_shared<State>()) {}

void Signal::notify() {
  state_->kept = true;
  for (const auto& entry : std::exchange(state_->waiters, {})) {
    if (const auto waiter = entry.lock()) {
      waiter->notified = true;
      waiter->timer.cancel();
      state_->kept = false;
    }
  }
}

Task<bool> Signal::wait(Duration timeout) { return State::wait(state_, timeout); }

struct EventLoop::State : asio::io_context {
  State() : io_context(1) {}

  using io_context::shutdown;
};

EventLoop::EventLoop() : state_(std::make_unique<State>()) {}
EventLoop::~EventLoop() = default;

Executor EventLoop::executor() { return state_->get_executor(); }

void EventLoop::stop() { state_->stop(); }

void EventLoop::run_until_stopped(std::function<Task<>()> farewell, Duration grace) {
  asio::signal_set signals(*state_, SIGTERM, SIGINT);
  const auto stop_on_signal = [&] { signals.async_wait([this](const boost::system::error_code&, int) { stop(); }); };
  stop_on_signal();
  state_->run();

  state_->restart();
  stop_on_signal();
  start(executor(), farewell(), [this](const std::exception_ptr& escaped) {
    abort_on(escaped);
    stop();
  });
  state_->run_for(grace);
  state_->shutdown();
}

void EventLoop::run(Task<> task) {
  const auto outcome = std::make_shared<std::optional<std::exception_ptr>>();
  start(executor(), std::move(task), [outcome](const std::exception_ptr& escaped) { *outcome = escaped; });
  while (!*outcome) {
    state_->restart();
    state_->run_one();
  }
  state_->restart();
  if (**outcome) {
    std::rethrow_exception(**outcome);
  }
}

}  // namespace snug
