#include "recommender/kills.h"

#include <algorithm>

#include "recommender/estimate.h"

namespace snug {

using namespace std::chrono_literals;

const Termination* last_run(const Container& container) {
  const auto& run = container.status.terminated ? container.status.terminated : container.status.last_termination;
  return run ? &*run : nullptr;
}

bool killed_by_probe(const Pod& pod, const Container& container, const Termination& run) {
  constexpr int by_sigkill = 137;
  constexpr int by_sigterm = 143;
  const bool signalled = !run.oom_killed && (run.exit_code == by_sigkill || run.exit_code == by_sigterm);
  const bool by_resize = pod.record.resize && pod.record.resize->restarts;
  return container.has_liveness_probe && signalled && !by_resize && is_live(pod) && run.finished - run.started <= 10min;
}

std::optional<Bytes> limit_hit(const Pod& pod, const Container& container, const Termination& run) {
  const std::optional<Bytes> limit = resources_in_force(container).limits.memory;
  const auto raises = pod.record.raises.find(container.name);
  if (limit && raises != pod.record.raises.end() && raises->second.last_kill == run.finished) {
    return std::min(*limit, raises->second.last_hit);
  }
  return limit;
}

bool node_ran_out(const Termination& run, std::optional<Time> node_out_of_memory) {
  return node_out_of_memory && std::chrono::abs(run.finished - *node_out_of_memory) <= 2min;
}

Bytes bumped(Bytes used, const ContainerPolicy& policy, const RecommenderSettings& settings) {
  return std::max(used + policy.oom_min_bump.value_or(settings.oom_min_bump),
                  scaled(used, policy.oom_bump_ratio.value_or(settings.oom_bump_ratio)));
}

}  // namespace snug
