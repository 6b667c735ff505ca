#include <fmt/format.h>

#include <algorithm>

#include "model/quantity.h"
#include "model/sizes.h"
#include "updater/rules/rules.h"

namespace snug::planning {
namespace {

bool recreating_cures(Reason obstacle) {
  switch (obstacle) {
    case Reason::in_place_disabled:
    case Reason::resize_unsupported:
    case Reason::qos_class:
    case Reason::limit_decrease_unsupported:
    case Reason::limit_read_at_start:
    case Reason::resize_deferred:
    case Reason::resize_infeasible:
    case Reason::pdb_forbidden:
      return true;
    default:
      return false;
  }
}

/// Room that following gave away is never won back by an eviction, even for the memory that was asked along with it.
bool deferred_by_following(const Candidate& candidate, const Obstacle& obstacle) {
  return obstacle.reason == Reason::resize_deferred &&
         std::ranges::any_of(candidate.obstacles, [&](const Obstacle& each) {
           return each.reason == Reason::resize_deferred && each.resource != Resource::memory &&
                  (each.wanted ? is_followed(candidate.record, *each.wanted->container)
                               : !candidate.record.followed.empty());
         });
}

const Obstacle* obstacle_to(Pass& pass, const Candidate& candidate, const Change& change) {
  const auto found = std::ranges::find_if(candidate.obstacles, [&](const Obstacle& each) {
    return (each.container.empty() || each.container == change.container->name) &&
           each.resource.value_or(change.resource) == change.resource && recreating_cures(each.reason) &&
           !deferred_by_following(candidate, each) && !waits_until(pass, each.evict_from);
  });
  return found == candidate.obstacles.end() ? nullptr : &*found;
}

/// What the replacement would bring that no resize can.
Changes only_by_recreating(Pass& pass, const Candidate& candidate, const Sizes& replacement) {
  const Sizes reachable = with_changes(with_changes(candidate.spec, candidate.free), candidate.restarting);
  Changes changes = worth_making(changes_between(*candidate.pod, reachable, replacement), pass.vpa);
  std::erase_if(changes, [&](const Change& change) {
    const PodTemplate* pod_template = template_of(*candidate.member);
    return !is_sized(*change.container, pass.vpa, pod_template) || !admission_sees(*change.container, pod_template) ||
           (resizes_pods(pass.vpa) && obstacle_to(pass, candidate, change) == nullptr);
  });
  return changes;
}

std::optional<Hold> other_revision(const Member& member) {
  const bool differs = std::ranges::any_of(member.owners, [&](const Owner* owner) {
    return owner->update_revision.empty() ? owner->holds_back_template
                                          : owner->update_revision != revision_of(*member.pod);
  });
  return differs ? std::optional(held(Reason::other_revision)) : std::nullopt;
}

std::optional<Hold> limit_too_low(const Candidate& candidate, const Pod& replacement) {
  for (const Container& next : replacement.containers) {
    const auto limit = next.resources.limits.memory;
    const auto has = size_of(candidate.spec, next.name).limits.memory;
    if (!limit || (has && *has <= *limit) || next.kind == ContainerKind::init) {
      continue;
    }
    const RecentMemory* usage = find_in(memory_of(*candidate.member), next.name);
    if (usage == nullptr) {
      return held(Reason::usage_unknown,
                  fmt::format("{} would get a memory limit of {}", next.name, to_string(*limit)));
    }
    if (const Bytes used = std::max(usage->latest, usage->peak); used >= *limit) {
      return held(Reason::memory_in_use, fmt::format("{} uses {}, and would get a limit of {}", next.name,
                                                     to_string(used), to_string(*limit)));
    }
  }
  return std::nullopt;
}

std::optional<Hold> below_floor(const Pass& pass, const Candidate& candidate, const Sizes& replacement) {
  const bool below =
      std::ranges::any_of(changes_between(*candidate.pod, candidate.spec, replacement), [&](const Change& each) {
        return exceeds(each.from, each.to) &&
               exceeds(floor_of(candidate.record.floors, each.container->name, pass.now), each.to);
      });
  return below ? std::optional(held(Reason::floor, "the replacement would lose a recent raise")) : std::nullopt;
}

/// Replacements that are still on their way will take room too, on nodes that snug cannot know.
std::optional<Hold> no_room(const Pass& pass, Candidate& candidate, const Pod& replacement) {
  const Pod& pod = *candidate.pod;
  const Surroundings& surroundings = surroundings_of(pass, candidate);
  const Node* node = candidate.member->node;
  const Totals has = total_requests(with_sizes(pod, candidate.spec));
  const Totals each = total_requests(replacement);
  const bool nodes_unknown = node == nullptr && surroundings.nodes.largest.empty();
  if (covers(has, each) || nodes_unknown ||
      has_room_for(replacement, {.declared_nodes = surroundings.declared_nodes})) {
    return std::nullopt;
  }
  const auto pods = std::ranges::count(pass.record.disruptions, true, &Disruption::eviction) + 1;
  const Totals need{each.cpu * pods, each.memory * pods};
  const std::optional<Totals> beside = room_beside(candidate);
  const bool deferred = std::ranges::count(candidate.obstacles, Reason::resize_deferred, &Obstacle::reason) > 0;
  if (pinned_to_node(pod.placement) && (deferred || !beside)) {
    return held(Reason::pinned_to_node);
  }
  const bool fits_here =
      beside && node->schedulable &&
      covers({beside->cpu + has.cpu, beside->memory + has.memory}, pinned_to_node(pod.placement) ? each : need);
  if (fits_here ||
      std::ranges::any_of(surroundings.nodes.free, [&](const Totals& room) { return covers(room, need); })) {
    return std::nullopt;
  }
  return held(pinned_to_node(pod.placement) ? Reason::pinned_to_node : Reason::no_room,
              fmt::format("it needs cpu {} and memory {}", to_string(each.cpu), to_string(each.memory)));
}

std::optional<Hold> admission_in_doubt(Pass& pass) {
  if (!pass.budget.admission_works) {
    return held(Reason::admission_down);
  }
  if (const auto& backoff = pass.record.backoff; backoff && waits_until(pass, backoff->until)) {
    return held(Reason::replacement_unchanged);
  }
  return std::nullopt;
}

std::optional<Hold> may_not_evict(Pass& pass, Candidate& candidate, const Sizes& sizes, Reason reason) {
  const Surroundings& surroundings = surroundings_of(pass, candidate);
  const Pod replacement = with_defaults(with_sizes(*candidate.pod, sizes), surroundings.limit_ranges);
  if (const auto refusal = admission_refusal(replacement, surroundings)) {
    return held(Reason::replacement_refused, refusal->detail);
  }
  std::optional<Hold> why = limit_too_low(candidate, replacement);
  if (reason != Reason::raise_ineffective) {
    why = why ? why : below_floor(pass, candidate, sizes);
  } else if (why && why->reason == Reason::usage_unknown) {
    why.reset();  // It dies too soon to be measured, and has nothing to lose.
  }
  why = why ? why : other_revision(*candidate.member);
  why = why ? why : admission_in_doubt(pass);
  why = why ? why : no_room(pass, candidate, replacement);
  why = why ? why : may_not_disrupt(pass, candidate);
  if (!why && pass.allowance.evictions <= 0) {
    look_again(pass, pass.now + 1s);
    return held(Reason::rate_limited);
  }
  return why;
}

void evict(Pass& pass, Candidate& candidate, const Sizes& replacement, Reason reason, std::string evidence) {
  Time newest;
  for (const Member& member : pass.workload.members) {
    newest = std::max(newest, member.pod->created);
  }
  // Creation times are whole seconds, and the replacement must have a later one.
  if (newest == pass.now) {
    look_again(pass, pass.now + 1s);
    return;
  }
  Action& action = act(pass, candidate, Action::Kind::evict, reason, std::move(evidence));
  action.to = replacement;
  --pass.allowance.evictions;
  if (const Pdb* pdb = pdb_of(pass, *candidate.pod)) {
    ++pass.evictions_by_pdb[pdb->key.name];
  }
  count_disruption(pass, candidate, action, {.eviction = true, .newest_pod = newest, .expected = replacement});
  log_change(pass, {pass.now, candidate.pod->key.name, reason, true, candidate.spec, replacement});
}

}  // namespace

void recreate(Pass& pass, Candidate& candidate) {
  const bool dying = kills_go_on(*candidate.pod, candidate.record, pass.now);
  if (!evicts_pods(pass.vpa) || (resizes_pods(pass.vpa) && candidate.obstacles.empty() && !dying)) {
    return;
  }
  const Aims targets = with_floors(targets_of(pass.vpa), pass.record.floors, pass.now);
  const Fit fit = fit_new(*candidate.pod, targets, pass.vpa, surroundings_of(pass, candidate), pass.now);
  const Changes changes = only_by_recreating(pass, candidate, fit.sizes);
  if (!resizes_pods(pass.vpa) || cannot_resize(pass.settings, *candidate.member)) {
    hold(candidate, fit.cuts);
  }

  std::optional<Reason> reason = reason_to_disrupt(pass, candidate, changes);
  if (dying && raises_fail(pass, candidate, fit.sizes)) {
    reason = Reason::raise_ineffective;
  } else if (changes.empty()) {
    return;
  } else if (!reason || !meets_eviction_requirements(pass.vpa, *candidate.pod, fit.sizes)) {
    hold(candidate, held(reason ? Reason::eviction_requirements : Reason::within_bounds));
    return;
  }
  if (const auto why = may_not_evict(pass, candidate, fit.sizes, *reason)) {
    hold(candidate, *why);
    return;
  }
  std::string evidence = changes.empty() ? "kills go on" : evidence_for(pass, candidate, changes);
  if (const Obstacle* obstacle = changes.empty() ? nullptr : obstacle_to(pass, candidate, changes.front())) {
    evidence += fmt::format("; not in place: {}", text_of(obstacle->reason).name);
  }
  evict(pass, candidate, fit.sizes, *reason, std::move(evidence));
}

}  // namespace snug::planning
