#include <algorithm>
#include <ranges>

#include "model/scheduling.h"
#include "model/sizes.h"
#include "updater/view/steps.h"

/// Pods that snug enlarged and no node takes, and the sizes that they could go back to.
namespace snug::planning {
namespace {

constexpr std::size_t most_sizes = 8;
/// A Deployment's rollout counts as failed after ten minutes without progress, and the pod has yet to start.
constexpr Duration time_for_a_node = 9min;

bool waits_for_node(const Given& given, const WorkloadRecord& record, PodView& pod) {
  const Surroundings surroundings = surroundings_of(given, pod);
  const auto is_being_left = [](const Vacancy& each) { return each.leaving.pods > 0; };
  const bool may_wait = std::ranges::any_of(surroundings.vacancies, is_being_left) ||
                        may_wait_for_node(total_requests(pod.pod), terms_of(given, record, pod), surroundings);
  const bool waits = may_wait && pod.remarks.waits(given.now, *pod.pod.unschedulable_since + time_for_a_node);
  if (waits) {
    pod.remarks.hold(Reason::waiting_for_node);
  }
  return waits;
}

}  // namespace

bool is_too_large_to_schedule(const Given& given, const WorkloadRecord& record, PodView& pod) {
  if (!pod.pod.unschedulable_since || !pod.pod.node.empty() || given.vpa.mode == UpdateMode::off ||
      !given.vpa.problems.empty() || pod.record.original.empty()) {
    return false;
  }
  const bool enlarged = std::ranges::any_of(pod.pod.containers, [&](const Container& each) {
    const Template origin = template_of(pod.pod, each, pod.pod_template, given.workload.limit_ranges);
    return above({.requests = each.resources.requests}, origin.size) != Resources{};
  });
  return enlarged && !waits_for_node(given, record, pod);
}

std::vector<Sizes> precedents_of(const View& view) {
  std::vector<Sizes> found;
  for (const PodView& pod : view.pods) {
    if (pod.pod.ready && !is_boosted(pod.pod) && found.size() < most_sizes) {
      if (Sizes sizes = sizes_in_force(pod.pod); std::ranges::find(found, sizes) == found.end()) {
        found.push_back(std::move(sizes));
      }
    }
  }
  for (const PastChange& change : std::views::reverse(view.record->changes)) {
    found.push_back(change.from);
  }
  return found;
}

}  // namespace snug::planning
