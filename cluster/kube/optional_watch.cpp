#include "cluster/kube/optional_watch.h"

namespace snug::kube {
namespace {

constexpr Duration between_looks = std::chrono::seconds(10);
constexpr Duration between_checks = std::chrono::seconds(1);

bool failed_with(const Watch& watch, int status) { return watch.last_error() && watch.last_error()->status == status; }

}  // namespace

OptionalWatch::OptionalWatch(const Executor& executor, Client client, Collection collection, WatchHandlers handlers)
    : client_(std::move(client)), collection_(std::move(collection)), handlers_(std::move(handlers)) {
  spawn(executor, follow(executor));
}

bool OptionalWatch::settled() const { return settled_ || (watch_ && (watch_->synced() || failed_with(*watch_, 403))); }

/// A list is forbidden before it is found missing, so it is discovery that tells, which anyone may read.
Task<> OptionalWatch::follow(Executor executor) {
  const std::string group = collection_.path.substr(0, collection_.path.rfind('/'));
  for (;;) {
    if (!watch_ || failed_with(*watch_, 404) || failed_with(*watch_, 403)) {
      const Reply reply = co_await client_.send(get(group));
      if (reply.status == 404) {
        watch_.reset();
        handlers_.list_begin();
        handlers_.list_end();
        missing_ = settled_ = true;
      } else if (reply.ok() && !watch_) {
        watch_.emplace(executor, client_, collection_, handlers_);
        missing_ = false;
      }
    }
    settled_ = settled();
    co_await sleep(missing_ || (watch_ && failed_with(*watch_, 403)) ? between_looks : between_checks);
  }
}

}  // namespace snug::kube
