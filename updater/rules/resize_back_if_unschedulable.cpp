#include <algorithm>

#include "model/scheduling.h"
#include "model/sizes.h"
#include "updater/rules/rules.h"
#include "updater/view/obstacles.h"

namespace snug::planning {
namespace {

constexpr Duration time_to_schedule = 30s;

/// It uses nothing yet.
PodMemory expected_memory(const View& view, const PodView& pod) {
  PodMemory memory;
  for (const Container& container : pod.pod.containers) {
    const auto obstacle = cannot_lower_limit(view, pod, container);
    if (!obstacle || obstacle->reason != Reason::limit_decrease_unsupported) {
      memory.try_emplace(container.name);
    }
  }
  return memory;
}

/// Only what snug enlarged goes back, and no further than it came.
Aims aims_back_to(const Sizes& ran, const Sizes& from_template, const Sizes& spec) {
  Aims aims;
  for (const auto& entry : ran) {
    for_each_resource([&]<Unit U>(U) {
      const auto had = entry.second.requests.of<U>();
      const auto back = std::max(had, size_of(from_template, entry.first).requests.of<U>());
      if (had && back < size_of(spec, entry.first).requests.of<U>()) {
        aims[entry.first].of<U>() = back;
      }
    });
  }
  return aims;
}

}  // namespace

/// To the latest size that the workload's pods have run with and that has room, and at last to the template's.
Proposal resize_back_if_unschedulable(const View& view, const PodView& pod) {
  if (!pod.too_large_to_schedule) {
    return {};
  }
  Proposal proposal = holding(Reason::unschedulable);
  const auto& previous = pod.record.resize;
  if (cannot_resize(view, pod) || view.workload.paused ||
      (previous && proposal.waits(view.now, previous->changed + time_to_schedule))) {
    return proposal;
  }
  const Terms terms = terms_of(view, pod);
  Sizes from_template;
  for (const Container& container : pod.pod.containers) {
    from_template[container.name] = template_of(container, terms).size;
  }
  std::vector<Sizes> ran = view.precedents;
  ran.push_back(from_template);
  const Surroundings surroundings = surroundings_of(view, pod);
  const Totals usual = total_requests(with_sizes(pod.pod, from_template));
  Ask ask{.memory = expected_memory(view, pod), .only_what_must = true};
  for (const Sizes& sizes : ran) {
    ask.aims = aims_back_to(sizes, from_template, pod.spec);
    const Sizes fitted = fit_running(ask, terms, surroundings).sizes;
    const Totals each = total_requests(with_sizes(pod.pod, fitted));
    if (&sizes != &ran.back() && !has_room_for(1, each, usual, pod.pod, surroundings)) {
      continue;
    }
    Changes changes = changes_between(pod.pod, pod.spec, fitted);
    std::erase_if(changes, [](const Change& change) { return !change.is_decrease(); });
    set_aside_refused(view, pod, changes, proposal, Purpose::rescue);
    if (Sizes to = with_changes(pod.spec, changes); !changes.empty() && keeps_qos(pod, to, proposal)) {
      Action& action = proposal.action.emplace(
          resize_of(view, pod, std::move(to), Reason::unschedulable, "no node has room for it"));
      action.urgent = true;
      action.restarts = action.record.resize->restarts = false;
      break;
    }
  }
  return proposal;
}

}  // namespace snug::planning
