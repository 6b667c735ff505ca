#include <algorithm>

#include "model/fit/rules.h"
#include "model/scheduling.h"

/// Growth that would leave a pod Pending, or have it preempt others, waits until there is room.
namespace snug::fitting {
namespace {

Totals with_injected(const Pod& pod, const Inputs& in) {
  const Totals own = total_requests(pod);
  const Amounts injected = injected_later(in).requests;
  return {own.cpu + or_zero<Millicores>(injected), own.memory + or_zero<Bytes>(injected)};
}

void cap_at(Draft& draft, const Amounts& most, bool on_own_node) {
  const bool pinned = pinned_to_node(draft.in.terms.pod.placement);
  cap_requests(draft, on_containers({.reason = pinned ? Reason::pinned_to_node : Reason::no_room,
                                     .source = pinned || on_own_node ? "its node" : "the best node",
                                     .most = {.requests = most},
                                     .keeps = Keeps::what_it_has_or_kills_called_for,
                                     .counts_allocated = on_own_node},
                                    draft.pod, beside_containers(draft.in)));
}

/// The kubelet defers a resize that does not fit, and the scheduler may then preempt for it.
void stay_inside_own_node(Draft& draft, const Node& node) {
  const Pod& pod = draft.in.terms.pod;
  if (could_preempt(pod, lowest_priority(node))) {
    const Pod* stored = draft.in.surroundings.peers->find(pod.uid);
    const Totals has = scheduled_requests(stored != nullptr ? *stored : pod);
    const Totals room = room_on(node).amounts;
    cap_at(draft, {has.cpu + room.cpu, has.memory + room.memory}, true);
  }
}

/// The largest amount up to `wanted` that `fits`, in whole millicores or mebibytes above `kept`.
template <Unit U>
U most_that_fits(U kept, U wanted, const auto& fits) {
  const U step = Totals{1_m, 1_Mi}.of<U>();
  std::int64_t low = 0;
  for (std::int64_t high = (wanted - kept).count() / step.count(); low < high;) {
    const std::int64_t middle = high - (high - low) / 2;
    fits(kept + step * middle) ? low = middle : high = middle - 1;
  }
  return wanted <= kept || fits(wanted) ? wanted : kept + step * low;
}

/// Memory goes first, since a lack of it kills.
void stay_schedulable(Draft& draft) {
  const Inputs& in = draft.in;
  const Pod& pod = in.terms.pod;
  const Totals usual = with_injected(draft.before, in);
  const Totals wanted = with_injected(draft.pod, in);
  const bool preempts_unseen = could_preempt_unseen(pod, in.surroundings);
  const auto fits = [&](const Totals& each) {
    return !preempts_unseen && has_room_for(pods_to_come(pod, in.surroundings), each, usual, pod, in.surroundings);
  };
  if (covers(usual, wanted) || fits(wanted) ||
      (!preempts_unseen && may_wait_for_node(wanted, in.terms, in.surroundings))) {
    return;
  }
  const Millicores cpu = std::min(usual.cpu, wanted.cpu);
  cap_at(draft, {.memory = most_that_fits(usual.memory, wanted.memory, [&](Bytes each) { return fits({cpu, each}); })},
         false);
  const Bytes memory = with_injected(draft.pod, in).memory;
  cap_at(draft, {.cpu = most_that_fits(usual.cpu, wanted.cpu, [&](Millicores each) { return fits({each, memory}); })},
         false);
}

}  // namespace

void keep_requests_inside_free_room(Draft& draft) {
  const Inputs& in = draft.in;
  if (in.running() && in.surroundings.node != nullptr) {
    stay_inside_own_node(draft, *in.surroundings.node);
  } else if (!in.running() || in.terms.pod.phase == Phase::pending) {
    stay_schedulable(draft);
  }
}

}  // namespace snug::fitting
