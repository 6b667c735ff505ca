#include "updater/rules/rules.h"

#include <algorithm>
#include <array>

#include "updater/view/worth.h"

namespace snug::planning {
namespace {

/// The pods that a rule is asked about.
enum class Over : std::uint8_t {
  all,
  idle,     ///< Those that can take a resize now, Ready ones first: only they can show whether it restarts them.
  neediest  ///< Those that may need a disruption, the neediest first.
};

struct Line {
  Rule rule;
  Over over;
};

/// The only order that there is. Each line runs over all of its pods before the next.
constexpr auto rules = std::to_array<Line>({
    {leave_unreadable, Over::all},
    // What ends an outage, or undoes a resize that went wrong.
    {raise_to_floors, Over::all},
    {undo_failed_resize, Over::all},
    {resize_back_if_unschedulable, Over::all},
    // What is under way.
    {await_replacement, Over::all},
    {keep_reservation, Over::all},
    // What restarts nothing.
    {restore_template, Over::idle},
    {end_boost, Over::idle},
    {give_back_room, Over::idle},
    {return_requests, Over::idle},
    {return_limits, Over::idle},
    {make_free_changes, Over::idle},
    {grow_freely, Over::idle},
    // An eviction brings the whole change, so it goes before a resize that would bring a part.
    {recreate, Over::neediest},
    {take_what_fits, Over::neediest},
    {make_restarting_changes, Over::neediest},
});

/// Any other resize is the controller's to see through, unless it is stuck and so keeps the pod from its template.
Proposal undo_failed_restore(const View& view, const PodView& pod) {
  const auto& resize = pod.record.resize;
  const bool concerns_restore =
      resize && (resize->reason == Reason::restoring || (is_stuck(pod.progress) && !below_template(view, pod).empty()));
  return concerns_restore ? undo_failed_resize(view, pod) : Proposal{};
}

constexpr auto rules_of_restore = std::to_array<Line>({
    {leave_unreadable, Over::all},
    {undo_failed_restore, Over::all},
    {restore_template, Over::idle},
});

bool is_among(Over over, const View& view, const PodView& pod) {
  if (over == Over::idle) {
    return may_plan(view) && !pod.busy && !pod.pod.node.empty();
  }
  return over == Over::all || pod.wanted.may_need_disruption;
}

void sort_for(Over over, const View& view, std::vector<const PodView*>& pods) {
  if (over == Over::all || pods.size() < 2) {
    return;
  }
  std::ranges::stable_partition(pods, [](const PodView* each) { return each->pod.ready; });
  if (over == Over::neediest) {
    std::vector<std::pair<bool, double>> needs(view.pods.size());
    for (const PodView* pod : pods) {
      needs[pod - view.pods.data()] = need_of(view, *pod);
    }
    std::ranges::stable_sort(pods, std::greater(), [&](const PodView* pod) { return needs[pod - view.pods.data()]; });
  }
}

std::vector<Proposal> propose_by(std::span<const Line> lines, const View& view) {
  std::vector<Proposal> proposals;
  std::vector<const PodView*> pods;
  std::optional<Over> chosen;
  for (const auto& [rule, over] : lines) {
    if (std::exchange(chosen, over) != over) {
      pods.clear();
      for (const PodView& pod : view.pods) {
        if (is_among(over, view, pod)) {
          pods.push_back(&pod);
        }
      }
      sort_for(over, view, pods);
    }
    for (const PodView* pod : pods) {
      Proposal proposal = rule(view, *pod);
      if (proposal.action || proposal.is_final || !proposal.holds.empty() || proposal.look_again) {
        proposals.emplace_back(std::move(proposal)).pod = pod;
      }
    }
  }
  return proposals;
}

}  // namespace

std::vector<Proposal> propose(const View& view) { return propose_by(rules, view); }
std::vector<Proposal> propose_restore(const View& view) { return propose_by(rules_of_restore, view); }

}  // namespace snug::planning
