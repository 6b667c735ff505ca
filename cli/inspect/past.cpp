#include "cli/inspect/past.h"

#include <fmt/format.h>

#include "cli/output/text.h"
#include "controller/loops/past_usage.h"

namespace snug::inspect {
namespace {

constexpr std::size_t queries_at_once = 4;

using ReadOne = std::function<Task<>(const Vpa&)>;

struct PastReader {
  Task<> read(const Vpa& vpa) {
    // Where the first queries all fail, so would the rest.
    if (succeeded == 0 && failed >= queries_at_once) {
      co_return;
    }
    try {
      co_await read_one(vpa);
      ++succeeded;
    } catch (const PrometheusError& error) {
      ++failed;
      problem = error.what();
    }
  }

  /// False, with a warning that starts with `subject`, if a query failed.
  bool read_all(EventLoop& loop, const std::vector<const Vpa*>& vpas, std::string_view subject, Snapshot& snapshot) {
    loop.run(
        for_each_concurrently(vpas.size(), queries_at_once, [&](std::size_t index) { return read(*vpas[index]); }));
    if (failed > 0) {
      snapshot.warnings.push_back(fmt::format("{} of {} is missing: {}.", subject,
                                              output::count_of(vpas.size() - succeeded, "workload"), problem));
    }
    return failed == 0;
  }

  ReadOne read_one;
  std::size_t succeeded = 0;
  std::size_t failed = 0;
  std::string problem;
};

Task<> add_usage(PrometheusHistory& prometheus, const Vpa& vpa, Snapshot& snapshot) {
  if (PastUsage past = co_await prometheus.read(pods_of(snapshot.cache, vpa), snapshot.now); !past.empty()) {
    snapshot.past[owner_key(vpa.key.ns, vpa.target_ref)] = std::move(past);
  }
}

Task<> add_sizes(const Prometheus& prometheus, const HistoryOptions& options, const Vpa& vpa, Snapshot& snapshot) {
  PastSizes past = co_await read_past_sizes(prometheus, options, vpa, pods_of(snapshot.cache, vpa), snapshot.now);
  snapshot.past_sizes[owner_key(vpa.key.ns, vpa.target_ref)] = std::move(past);
}

}  // namespace

bool read_past(const Options& options, const std::vector<const Vpa*>& vpas, Snapshot& snapshot) {
  if (options.prometheus.address.empty() || vpas.empty()) {
    return true;
  }
  EventLoop loop;
  PrometheusHistory prometheus(options.prometheus, options.history);
  PastReader reader{[&](const Vpa& vpa) { return add_usage(prometheus, vpa, snapshot); }};
  const bool complete = reader.read_all(loop, vpas, "The past usage", snapshot);
  if (complete && snapshot.past.empty()) {
    snapshot.warnings.push_back(prometheus.nothing_found(pods_of(snapshot.cache, *vpas.back())) + ".");
  }
  return complete;
}

bool read_past_sizes(const Options& options, const std::vector<const Vpa*>& vpas, Snapshot& snapshot) {
  if (options.prometheus.address.empty()) {
    return true;
  }
  EventLoop loop;
  const Prometheus prometheus(options.prometheus);
  PastReader reader{[&](const Vpa& vpa) { return add_sizes(prometheus, options.history, vpa, snapshot); }};
  return reader.read_all(loop, vpas, "The past size", snapshot);
}

}  // namespace snug::inspect
