#include "updater/progress.h"

#include <algorithm>

#include "model/sizes.h"

namespace snug {
namespace {

/// The kubelet reads CPU back from shares and quotas, which start at 2m and 10m, and memory in whole pages.
bool rounds_to(Millicores wanted, Millicores got, Millicores least) {
  return got >= wanted - 1_m && got <= std::max(wanted + 1_m, least);
}
bool rounds_to(Bytes wanted, Bytes got, Millicores) { return got > wanted - 65536_B && got < wanted + 65536_B; }

template <Unit U>
bool agrees(const Amounts& wanted, const Amounts& got, Millicores least) {
  return !wanted.of<U>() || !got.of<U>() || rounds_to(*wanted.of<U>(), *got.of<U>(), least);
}

constexpr Millicores least_request = 2_m;
constexpr Millicores least_limit = 10_m;

bool runs_as_specified(const Container& container) {
  const Resources& spec = container.resources;
  const Resources& in_force = resources_in_force(container);
  bool same = true;
  for_each_resource([&]<Unit U>(U) {
    same = same && agrees<U>(spec.requests, in_force.requests, least_request) &&
           agrees<U>(spec.requests, container.status.allocated, least_request) &&
           agrees<U>(spec.limits, in_force.limits, least_limit);
  });
  return same || container.kind == ContainerKind::init;
}

bool is_current(const ResizeCondition& condition, const Pod& pod, Time now) {
  if (condition.observed_generation != 0) {
    return condition.observed_generation >= pod.generation;
  }
  const auto& resize = pod.record.resize;
  return !resize || now >= resize->changed + condition_lingers;
}

template <Unit U>
void take_in_force(Amounts& spec, const Amounts& in_force, const Amounts& likely, Millicores least) {
  if (!agrees<U>(spec, in_force, least) || (likely.of<U>() && likely.of<U>() == in_force.of<U>())) {
    spec.of<U>() = likely.of<U>() && agrees<U>(likely, in_force, least) ? likely.of<U>() : in_force.of<U>();
  }
}

}  // namespace

Progress progress_of(const Pod& pod, Time now) {
  if (pod.node.empty()) {
    return Progress::settled;
  }
  if (const auto& pending = pod.resize_pending) {
    if (!is_current(*pending, pod, now)) {
      return Progress::unacknowledged;
    }
    return pending->reason == ResizeCondition::Reason::infeasible ? Progress::infeasible : Progress::deferred;
  }
  if (const auto& running = pod.resize_in_progress) {
    const bool error = running->reason == ResizeCondition::Reason::error && is_current(*running, pod, now);
    return error ? Progress::error : Progress::in_progress;
  }
  // Before Kubernetes 1.34 only the sizes tell whether the kubelet has seen the spec.
  const bool seen = pod.observed_generation != 0 ? pod.observed_generation >= pod.generation
                                                 : std::ranges::all_of(pod.containers, runs_as_specified);
  return seen ? Progress::settled : Progress::unacknowledged;
}

bool is_stuck(Progress progress) {
  return progress == Progress::deferred || progress == Progress::infeasible || progress == Progress::error;
}

std::string kubelet_message(const Pod& pod) {
  const auto& condition = pod.resize_pending ? pod.resize_pending : pod.resize_in_progress;
  return condition ? condition->message.substr(0, 400) : "the kubelet has not answered";
}

Sizes sizes_in_force(const Pod& pod, const Sizes& likely) {
  Sizes sizes = sizes_of(pod);
  for (const Container& container : pod.containers) {
    if (container.kind == ContainerKind::init) {
      continue;
    }
    Resources& size = sizes[container.name];
    const Resources& in_force = resources_in_force(container);
    const Resources& hint = size_of(likely, container.name);
    for_each_resource([&]<Unit U>(U) {
      take_in_force<U>(size.requests, in_force.requests, hint.requests, least_request);
      take_in_force<U>(size.limits, in_force.limits, hint.limits, least_limit);
    });
  }
  return sizes;
}

}  // namespace snug
