#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <optional>
#include <set>
#include <utility>

#include "cluster/cache/cache.h"
#include "platform/http/task.h"

namespace snug {

/// What a handler asks for when it is done.
struct Next {
  bool failed = false;  ///< Then it is tried again, with back-off.
  std::optional<Time> at;
};

/// VPAs to look at. A key waits once however often it is added, and is never handled twice at a time.
class KeyQueue {
 public:
  using Handler = std::function<Task<Next>(Key)>;

  /// At most `width` routine keys are handled at once, and as many urgent ones beside them.
  KeyQueue(const Executor& executor, std::size_t width, Handler handler);

  void add(const Key& key, Urgency urgency = Urgency::routine);

  /// A handler with much to do should make way.
  bool urgently_wanted(const Key& key) const;

  /// Waits until each key that is waiting now has been handled, or `timeout` has passed.
  Task<> settle(Duration timeout);

 private:
  struct Entry {
    std::optional<Urgency> wanted;
    bool running = false;
    bool awaited = false;  ///< By `settle`.
    int failures = 0;
    std::optional<Instant> due;
  };

  Task<> run();
  Task<> handle(Key key);
  void start_from(std::deque<Key>& lane, std::size_t limit);
  void line_up(const Key& key, Urgency urgency);

  Executor executor_;
  std::size_t width_;
  Handler handler_;
  ByKey<Entry> entries_;
  std::deque<Key> urgent_;
  std::deque<Key> routine_;
  std::set<std::pair<Instant, Key>> timers_;
  std::size_t unsettled_ = 0;
  std::size_t running_ = 0;
  Signal wake_;
  Signal settled_;
};

}  // namespace snug
