#include <algorithm>
#include <ranges>

#include "model/sizes.h"
#include "updater/view/steps.h"

/// Pods that snug enlarged and no node takes, and the sizes that they could go back to.
namespace snug::planning {
namespace {

constexpr std::size_t most_sizes = 8;

}  // namespace

bool is_too_large_to_schedule(const Given& given, const PodView& pod) {
  if (!pod.pod.unschedulable_since || !pod.pod.node.empty() || given.vpa.mode == UpdateMode::off ||
      !given.vpa.problems.empty() || pod.record.original.empty()) {
    return false;
  }
  const bool enlarged = std::ranges::any_of(pod.pod.containers, [&](const Container& each) {
    const Template origin = template_of(pod.pod, each, pod.pod_template, given.workload.limit_ranges);
    return above({.requests = each.resources.requests}, origin.size) != Resources{};
  });
  return enlarged && !declared_node_holds(pod.pod, surroundings_of(given, pod));
}

Precedents precedents_of(const View& view) {
  Precedents found;
  for (const PodView& pod : view.pods) {
    if (pod.pod.ready && !is_boosted(pod.pod) && found.sizes.size() < most_sizes) {
      if (Sizes sizes = sizes_in_force(pod.pod); std::ranges::find(found.sizes, sizes) == found.sizes.end()) {
        found.sizes.push_back(std::move(sizes));
      }
    }
    for (const auto& [container, usage] : memory_of(pod.member)) {
      found.memory[container].peak = std::max(found.memory[container].peak, usage.peak);
    }
  }
  for (const PastChange& change : std::views::reverse(view.record->changes)) {
    found.sizes.push_back(change.from);
  }
  return found;
}

}  // namespace snug::planning
