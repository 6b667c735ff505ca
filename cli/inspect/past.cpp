#include "cli/inspect/past.h"

#include <fmt/format.h>

#include "cli/output/text.h"
#include "controller/loops/past_usage.h"

namespace snug::inspect {
namespace {

constexpr std::size_t queries_at_once = 4;

struct PastReader {
  Task<> read(std::size_t index) {
    // Where the first queries all fail, so would the rest.
    if (succeeded == 0 && failed >= queries_at_once) {
      co_return;
    }
    const Vpa& vpa = *vpas[index];
    try {
      const PodsOfWorkload pods = pods_of(snapshot.cache, vpa);
      PastUsage past = co_await prometheus.read(pods, snapshot.now);
      ++succeeded;
      if (past.empty()) {
        nothing_found = prometheus.nothing_found(pods);
      } else {
        snapshot.past[owner_key(vpa.key.ns, vpa.target_ref)] = std::move(past);
      }
    } catch (const PrometheusError& error) {
      ++failed;
      problem = error.what();
    }
  }

  const std::vector<const Vpa*>& vpas;
  Snapshot& snapshot;
  PrometheusHistory prometheus;
  std::size_t succeeded = 0;
  std::size_t failed = 0;
  std::string problem;
  std::string nothing_found;
};

}  // namespace

bool read_past(const Options& options, const std::vector<const Vpa*>& vpas, Snapshot& snapshot) {
  if (options.prometheus.address.empty() || vpas.empty()) {
    return true;
  }
  EventLoop loop;
  PastReader reader{vpas, snapshot, {options.prometheus, options.history}};
  loop.run(for_each_concurrently(vpas.size(), queries_at_once, [&](std::size_t index) { return reader.read(index); }));
  if (reader.failed > 0) {
    snapshot.warnings.push_back(fmt::format("The past usage of {} is missing: {}.",
                                            output::count_of(vpas.size() - reader.succeeded, "workload"),
                                            reader.problem));
  } else if (snapshot.past.empty()) {
    snapshot.warnings.push_back(reader.nothing_found + ".");
  }
  return reader.failed == 0;
}

}  // namespace snug::inspect
