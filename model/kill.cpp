#include "model/kill.h"

#include <algorithm>

#include "model/sizes.h"

namespace snug {
namespace {

/// The kubelet reports the node's kill and the container's end apart.
constexpr Duration same_incident = std::chrono::minutes(2);

constexpr int by_sigkill = 137;
constexpr int by_sigterm = 143;

/// The kubelet stops every container of a pod that is deleted or evicted, and the sidecars of one whose work is done.
bool ended_with_pod(const Pod& pod, const Container& container) {
  const auto evicted = [](const Container& each) { return each.status.evicted_at.has_value(); };
  const auto at_work = [](const Container& each) {
    return each.kind == ContainerKind::regular && !each.status.terminated;
  };
  return pod.deleting || (!is_live(pod) && is_restarted(pod, container)) ||
         std::ranges::any_of(pod.containers, evicted) ||
         (container.kind == ContainerKind::native_sidecar && std::ranges::none_of(pod.containers, at_work));
}

/// The kubelet counts a restart when it starts the next run.
bool began_before(const Resize& resize, const Termination& run, const Container& container) {
  const int* restarts_then = find_in(resize.restart_counts, container.name);
  const bool is_latest =
      run == container.status.terminated || (!container.status.terminated && !container.status.running_since);
  return restarts_then != nullptr && container.status.restart_count - (is_latest ? 0 : 1) <= *restarts_then;
}

}  // namespace

const Termination* last_run(const Container& container) {
  const auto& run = container.status.terminated ? container.status.terminated : container.status.last_termination;
  return run ? &*run : nullptr;
}

Cause cause_of(const Termination& run, const Pod& pod, const Container& container,
               std::optional<Time> node_out_of_memory) {
  if (run.oom_killed) {
    const bool by_node = node_out_of_memory && std::chrono::abs(run.finished - *node_out_of_memory) <= same_incident;
    return by_node ? Cause::node : Cause::limit;
  }
  const bool signalled = run.exit_code == by_sigkill || run.exit_code == by_sigterm;
  // A run that ended before the latest resize may have been ended by the one before, of which there is no record.
  const auto& resize = pod.record.resize;
  const bool by_resize = resize && (resize->restarts || run.finished < resize->sent);
  return signalled && !by_resize && !ended_with_pod(pod, container) ? Cause::signal : Cause::other;
}

std::string how_it_ended(const Termination& run) {
  return run.oom_killed ? "was OOM-killed" : "exited with code " + std::to_string(run.exit_code);
}

Resources size_during(const Termination& run, const PodRecord& record, const Container& container) {
  Resources size = resources_in_force(container);
  if (record.resize && run.finished < record.resize->sent) {
    size = overlaid(size, size_of(record.resize->from, container.name));
  } else if (record.resize && container.restarts_on_resize.memory && began_before(*record.resize, run, container)) {
    size = overlaid(size, part_of(size_of(record.resize->from, container.name), Resource::memory));
  }
  if (const Raises* raises = find_in(record.raises, container.name); raises && raises->last_kill == run.finished) {
    size.limits.memory = std::min<std::optional<Bytes>>(resources_in_force(container).limits.memory, raises->last_hit);
  }
  return size;
}

/// In floating point and truncated, as upstream has it.
Bytes bumped(Bytes used, const ContainerPolicy& policy, const Settings& settings) {
  constexpr double most_bytes = 1e14;
  const double grown = static_cast<double>(used.count()) * policy.oom_bump_ratio.value_or(settings.oom_bump_ratio);
  return std::max({used, used + policy.oom_min_bump.value_or(settings.oom_min_bump),
                   Bytes(static_cast<std::int64_t>(std::clamp(grown, 0.0, most_bytes)))});
}

Bytes leak_cap(Bytes first_limit_today, std::optional<Bytes> template_limit) {
  const Bytes base = std::max(first_limit_today, template_limit.value_or(0_B));
  return std::max(base * 4, base + 1_Gi);
}

}  // namespace snug
