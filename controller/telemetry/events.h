#pragma once

#include <cstdint>
#include <deque>
#include <string>

#include "cluster/kube/client.h"
#include "model/object.h"

namespace snug {

struct Event {
  enum class About : std::uint8_t { pod, vpa };

  About about = About::pod;
  Key object;
  std::string uid;
  bool warning = false;
  std::string reason;
  std::string message;
  Time at{};  ///< Set when it is emitted.
};

/// Sends Events behind the work that they tell of. In a flood, the oldest are dropped.
class Events {
 public:
  Events(const Executor& executor, kube::Client client);

  void emit(Event event);

 private:
  Task<> run();

  kube::Client client_;
  std::deque<Event> waiting_;
  Signal wake_;
};

}  // namespace snug
