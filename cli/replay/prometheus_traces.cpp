#include "cli/replay/prometheus_traces.h"

#include <fmt/format.h>

#include <map>

#include "cli/output/kind_names.h"
#include "cluster/cache/kinds.h"
#include "recommender/estimate.h"

namespace snug::replay {

OwnerRef parse_workload(std::string_view text) {
  const std::string_view given = text.substr(0, text.find('/'));
  for (const OwnerKind& known : well_known_kinds) {
    if (names_kind(given, known.kind) && given.size() + 1 < text.size()) {
      return {std::string(known.group), std::string(known.kind), std::string(text.substr(given.size() + 1))};
    }
  }
  throw std::invalid_argument(fmt::format("\"{}\" is not KIND/NAME, such as deployment/web or statefulset/db", text));
}

std::vector<Trace> busiest_pod_traces(const PastUsage& usage, const std::string& source) {
  std::vector<Trace> traces;
  for (const auto& [container, pods] : usage) {
    std::map<Time, Amounts> most;
    for (const auto& [pod, samples] : pods) {
      for (const UsageSample& sample : samples) {
        Amounts& used = most[sample.at];
        used = {.cpu = std::max(used.cpu, sample.used.cpu), .memory = std::max(used.memory, sample.used.memory)};
      }
    }
    Trace trace{.source = source, .name = container};
    for (const auto& [at, used] : most) {
      if (used.cpu && used.memory) {
        trace.rows.push_back({.at = at, .cores = units_of(*used.cpu) / 1000, .bytes = units_of(*used.memory)});
      } else {
        ++trace.gaps;
      }
    }
    if (!trace.rows.empty()) {
      traces.push_back(std::move(trace));
    }
  }
  return traces;
}

std::vector<Trace> read_workload(const PrometheusOptions& connection, const HistoryOptions& options,
                                 const std::string& ns, const OwnerRef& workload) {
  EventLoop loop;
  PrometheusHistory history(connection, options);
  const PodsOfWorkload pods{.ns = ns, .owners = {workload}};
  const Time end = std::chrono::floor<std::chrono::seconds>(now());
  std::vector<Trace> traces =
      busiest_pod_traces(loop.run(history.read(pods, end)), fmt::format("{}/{}", ns, workload.name));
  if (traces.empty()) {
    throw std::runtime_error(history.nothing_found(pods));
  }
  return traces;
}

}  // namespace snug::replay
