#include <fmt/format.h>

#include <algorithm>

#include "model/aim.h"
#include "model/kill.h"
#include "model/left_alone.h"
#include "model/quantity.h"
#include "model/resize_cost.h"
#include "model/sizes.h"
#include "updater/records.h"
#include "updater/rules/rules.h"
#include "updater/view/kills.h"
#include "updater/view/obstacles.h"

namespace snug::planning {
namespace {

/// For so long after a kill, another restart is part of the same outage.
constexpr Duration still_down = 2min;

bool is_down(const Pod& pod, const Container& container, Time now) {
  const auto& since = container.status.running_since;
  return !pod.ready || !since || (recent_kill(pod, container, now) != nullptr && now < *since + still_down);
}

/// Why `size` must rise at once: for a floor that snug set on this pod, for trouble, or for an HPA.
std::optional<Reason> shortfall(const Container& container, const Resources& size, const Terms& terms) {
  const Floor* own = find_in(terms.pod_record.floors, container.name);
  if (own != nullptr && own->reason != Reason::floor && exceeds(own->size, size)) {
    return own->reason;
  }
  for (const Least& least : leasts_of(container, terms)) {
    const bool urgent = least.reason == Reason::trouble_below_template || least.reason == Reason::hpa_conflict;
    if (urgent && exceeds(least.size, size)) {
      return least.reason;
    }
  }
  return std::nullopt;
}

Reason reason_of(const Change& change, const Terms& terms) {
  return shortfall(*change.container, change.from, terms).value_or(Reason::floor);
}

/// The kubelet applies all of a resize or none, so a request that finds no room would hold up the limit.
Aims aims_to_floors(const Terms& terms, Totals room) {
  Aims aims;
  for (const Container& container : terms.pod.containers) {
    for_each_resource([&]<Unit U>(U) {
      if (!shortfall(container, part_of(container.resources, U::resource), terms)) {
        return;
      }
      const U has = or_zero<U>(container.resources.requests);
      const U growth = std::clamp(or_zero<U>(highest(leasts_of(container, terms)).requests) - has, U{}, room.of<U>());
      room.of<U>() -= growth;
      // fit changes only what has an aim.
      aims[container.name].of<U>() = std::max(has + growth, U(1));
    });
  }
  return aims;
}

/// What it takes to bring `base` up to its floors, within `room` if that is given.
Changes raises_needed(const View& view, const PodView& pod, const Pod& base, std::optional<Totals> room,
                      Remarks& remarks) {
  const Terms terms = terms_of(view, pod).about(base);
  Ask ask{.aims = aims_to_floors(terms, room.value_or(Totals{Millicores::max(), Bytes::max()})),
          .only_what_must = true};
  if (ask.aims.empty()) {
    return {};
  }
  if (room && qos_of(base) == Qos::guaranteed) {
    ask.most_memory_growth = room->memory;
  }
  // Without usage, fit lowers no limit.
  const Fit fit = fit_running(ask, terms, surroundings_of(view, pod));
  for (const Cut& cut : fit.cuts) {
    if (cut.reason != Reason::usage_unknown && cut.reason != Reason::guaranteed_waste) {
      remarks.hold(cut);
    }
  }
  Changes changes = changes_between(pod.pod, sizes_of(base), fit.sizes);
  std::erase_if(changes, [](const Change& change) { return exceeds(change.from, change.to); });
  return changes;
}

/// A Guaranteed pod asks for all that it needs first. Where the node had no room, a smaller raise is better than none.
Changes raises_possible(const View& view, const PodView& pod, const Pod& base, Remarks& remarks) {
  const std::optional<Totals> room = room_beside(pod);
  const bool guaranteed = qos_of(base) == Qos::guaranteed;
  Changes changes = raises_needed(view, pod, base, guaranteed ? std::nullopt : room, remarks);
  std::erase_if(changes, [](const Change& each) {
    // Where containers share what a quota has left, each pass would find a few more bytes.
    const bool same_limit = each.from.limits.cpu == each.to.limits.cpu &&
                            or_zero<Bytes>(each.to.limits) < or_zero<Bytes>(each.from.limits) + 1_Mi;
    return same_limit && !noticeable(each.from, each.to);
  });
  const std::vector<Obstacle> obstacles = set_aside_refused(view, pod, changes, remarks, Purpose::rescue);
  const auto stops_request = [](const Obstacle& each) {
    return each.reason == Reason::resize_deferred || each.reason == Reason::node_refuses_resize;
  };
  if (changes.empty() && room && std::ranges::any_of(obstacles, stops_request)) {
    changes = worth_making(raises_needed(view, pod, base, guaranteed ? *room : Totals{}, remarks), view.vpa);
    set_aside_refused(view, pod, changes, remarks, Purpose::rescue);
  }
  return changes;
}

/// Raises after a kill never wait, and nor does a size that the pod had a moment ago.
bool needs_no_canary(const Change& change, const Terms& terms) {
  const Reason reason = reason_of(change, terms);
  if (reason == Reason::trouble_below_template) {
    const Trouble& trouble = terms.record.troubles.find(change.container->name)->second;
    return change.resource == Resource::memory &&
           std::max(trouble.limits.memory, trouble.requests.memory) > trouble.limits.cpu;
  }
  return reason != Reason::near_limit && reason != Reason::hpa_conflict;
}

std::string evidence_of_need(const View& view, const PodView& pod, const Change& change, Reason reason) {
  const std::string& name = change.container->name;
  const Raises* raises = find_in(pod.record.raises, name);
  const RecentMemory* usage = find_in(memory_of(pod.member), name);
  if (reason == Reason::near_limit && usage != nullptr) {
    return fmt::format("{} uses {}, and rising", name, to_text(usage->latest));
  }
  if ((reason == Reason::oom_killed || reason == Reason::raise_ineffective) && raises != nullptr) {
    return fmt::format("{} was killed at {}, kill {} today", name, to_text(raises->last_hit), raises->kills);
  }
  if (reason == Reason::harm_after_decrease) {
    const Termination* run = last_run(*change.container);
    const bool ended = run != nullptr && view.now < run->finished + harm_watch;
    return fmt::format("{} {}last ran well with {}", name, ended ? how_it_ended(*run) + ", and " : "",
                       to_string(change.to));
  }
  const Trouble* trouble = reason == Reason::trouble_below_template ? find_in(view.record->troubles, name) : nullptr;
  return fmt::format("{} {}returns to {}", name,
                     trouble != nullptr && !trouble->sign.empty() ? trouble->sign + ", and " : "",
                     to_string(change.to));
}

bool has_floors(const View& view, const PodView& pod) {
  return !pod.record.floors.empty() || !view.record->troubles.empty() || !view.record->scalers.empty() ||
         !view.record->hpa_until.empty();
}

}  // namespace

/// Kills, harm and trouble set floors. Pods that are down go up to them at once, and so do resizes that are free.
Proposal raise_to_floors(const View& view, const PodView& pod) {
  if (!has_floors(view, pod) || !updates_pods(view.vpa) || pod.pod.node.empty() || cannot_resize(view, pod)) {
    return {};
  }
  // The kubelet applies all of a spec or none of it, so whatever it is stuck on has to go.
  const Sizes previous = pod.record.resize ? pod.record.resize->from : Sizes{};
  const Sizes base =
      is_stuck(pod.progress) ? keeping_raised_limits(view, pod, sizes_in_force(pod.pod, previous)) : pod.spec;
  const Terms terms = terms_of(view, pod);
  Proposal proposal;
  Changes changes = raises_possible(view, pod, with_sizes(pod.pod, base), proposal);
  const auto goes_at_once = [&](const Change& each) {
    return is_down(pod.pod, *each.container, view.now) || needs_no_canary(each, terms);
  };
  const bool hurried = std::ranges::any_of(changes, goes_at_once);
  std::erase_if(changes, [&](const Change& change) {
    if (is_down(pod.pod, *change.container, view.now)) {
      return false;
    }
    return cost_of(*change.container, change.resource, *view.record) != Cost::free ||
           (!goes_at_once(change) &&
            ((hurried && is_untried(view, change)) || canary_goes_first(view, change, proposal)));
  });
  Sizes to = with_changes(base, changes);
  if (changes.empty() || to == pod.spec || !keeps_qos(pod, to, proposal)) {
    return proposal;
  }

  const Reason reason = reason_of(changes.front(), terms);
  Action& action = proposal.action.emplace(
      resize_of(view, pod, std::move(to), reason, evidence_of_need(view, pod, changes.front(), reason)));
  action.urgent = true;
  action.record.resize->from = base;
  proposal.claim = {.waits_for_canary = !hurried && would_be_canary(view, changes),
                    .is_canary = would_be_canary(view, changes)};
  for (const Change& change : changes) {
    const auto raises = action.record.raises.find(change.container->name);
    if (raises != action.record.raises.end() && change.resource == Resource::memory) {
      raises->second.while_down = !change.container->status.running_since;
    }
  }
  return proposal;
}

}  // namespace snug::planning
