#include "controller/telemetry/events.h"

#include <nlohmann/json.hpp>

#include "platform/json/quote.h"
#include "platform/json/time_text.h"
#include "platform/log/log.h"

namespace snug {
namespace {

constexpr std::size_t most_waiting = 2000;
/// The rate limit serves its waiters in turn, so one sender would fall behind the updater's workers.
constexpr int senders = 4;

std::string encode(const Event& event) {
  const bool pod = event.about == Event::About::pod;
  const std::string at = to_rfc3339(event.at);
  nlohmann::json json{{"apiVersion", "v1"},
                      {"kind", "Event"},
                      {"type", event.warning ? "Warning" : "Normal"},
                      {"reason", event.reason},
                      {"message", event.message},
                      {"firstTimestamp", at},
                      {"lastTimestamp", at},
                      {"count", 1},
                      {"reportingComponent", "snug"}};
  json["metadata"]["generateName"] = event.object.name + "-";
  json["source"]["component"] = "vpa-updater";  // Upstream's, which people's queries select by.
  json["involvedObject"] = {{"apiVersion", pod ? "v1" : "autoscaling.k8s.io/v1"},
                            {"kind", pod ? "Pod" : "VerticalPodAutoscaler"},
                            {"namespace", event.object.ns},
                            {"name", event.object.name},
                            {"uid", event.uid}};
  return json_text(json);
}

}  // namespace

Events::Events(const Executor& executor, kube::Client client) : client_(std::move(client)) {
  for (int i = 0; i < senders; ++i) {
    spawn(executor, run());
  }
}

void Events::emit(Event event) {
  if (waiting_.size() == most_waiting) {
    waiting_.pop_front();
  }
  event.at = now();
  waiting_.push_back(std::move(event));
  wake_.notify();
}

Task<> Events::run() {
  for (;;) {
    co_await wake_.wait(std::chrono::hours(1));
    while (!waiting_.empty()) {
      kube::Request request =
          kube::post(kube::path_of("v1", waiting_.front().object.ns, "events"), encode(waiting_.front()));
      waiting_.pop_front();
      const kube::Reply reply = co_await client_.send(std::move(request));
      if (!reply.ok() && !reply.held_back && !reply.has_cause("NamespaceTerminating")) {
        log::warning("could not record an Event", {{"error", reply.describe()}});
      }
    }
  }
}

}  // namespace snug
