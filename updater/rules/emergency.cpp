#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/quantity.h"
#include "model/sizes.h"
#include "updater/refusals.h"
#include "updater/rules/rules.h"

/// Each emergency sets a floor for the container's memory limit, to which `raise_to_floors` then resizes it.
namespace snug::planning {
namespace {

constexpr int kills_before_recreating = 3;
/// A container that runs this long has had its raise repaired, so a new pod would fare no better.
constexpr Duration time_to_repair = 1min;

Bytes whole_mebibytes(Bytes amount) { return scale_up(amount, 1, (1_Mi).count()) * (1_Mi).count(); }

Bytes limit_of(const Resources& resources) { return resources.limits.memory.value_or(0_B); }

Bytes bumped(const Pass& pass, const Container& container, Bytes limit) {
  const ContainerPolicy& policy = policy_for(pass.vpa, container.name);
  const double ratio = std::clamp(policy.oom_bump_ratio.value_or(pass.settings.oom_bump_ratio), 1.0, 1e6);
  const Bytes least = policy.oom_min_bump.value_or(pass.settings.oom_min_bump);
  const Bytes raised = std::max(scale_up(limit, std::llround(ratio * 1000), 1000), limit + least);
  return raised > limit ? whole_mebibytes(raised) : limit;
}

/// A leak must not eat the node. Where the policy has a maximum, `fit` applies it.
Bytes most_for_today(const Pass& pass, const Container& container, const Raises& raises) {
  if (policy_for(pass.vpa, container.name).max_allowed.memory) {
    return Bytes::max();
  }
  return std::min(std::max(raises.first_limit * 4, raises.first_limit + 1_Gi),
                  pass.settings.max_allowed_memory.value_or(Bytes::max()));
}

/// A kill that came before the last resize hit the limit of that time.
Bytes limit_hit(const Candidate& candidate, const Container& container, const Termination& kill) {
  const auto& resize = candidate.record.resize;
  const Bytes before = resize ? limit_of(size_of(resize->from, container.name)) : 0_B;
  return before > 0_B && kill.finished < resize->sent ? before : limit_of(resources_in_force(container));
}

bool node_ran_out(const Member& member, const Termination& kill) {
  return member.node != nullptr && member.node->memory_pressure_at &&
         std::chrono::abs(*member.node->memory_pressure_at - kill.finished) < 1min;
}

void set_floor(const Pass& pass, Candidate& candidate, const Container& container, Bytes limit, Reason reason) {
  raise_floor(candidate.record.floors, container.name, {.limits = {.memory = limit}}, reason, pass.now);
  candidate.noted = true;
}

void answer_kill(const Pass& pass, Candidate& candidate, const Container& container, const Termination& kill) {
  Raises& raises = candidate.record.raises[container.name];
  if (kill.finished > raises.last_kill) {
    const Bytes hit = limit_hit(candidate, container, kill);
    if (raises.kills == 0 || pass.now >= raises.since + 24h) {
      raises = {.since = pass.now, .first_limit = hit};
    }
    raises.last_kill = kill.finished;
    raises.last_hit = hit;
    raises.kills = one_more(raises.kills);
    set_floor(pass, candidate, container,
              std::min(bumped(pass, container, hit), most_for_today(pass, container, raises)), Reason::oom_killed);
  }
  if (const Bytes most = most_for_today(pass, container, raises); bumped(pass, container, raises.last_hit) > most) {
    hold(candidate, held(most == pass.settings.max_allowed_memory ? Reason::max_allowed : Reason::leak_suspected,
                         fmt::format("{} was killed {} times, and has gone from {} to {}", container.name, raises.kills,
                                     to_string(raises.first_limit), to_string(most))));
  }
}

/// A raise that reaches a container while it is down leaves the pod's cgroup at the old limit, though the kubelet
/// reports success (kubernetes/kubernetes#138760). Any change of the limit while it runs repairs that.
void repair_raise(const Pass& pass, Candidate& candidate, const Container& container) {
  const Raises& raises = candidate.record.raises[container.name];
  const Bytes limit = limit_of(container.resources);
  const bool raised = limit >= limit_of(floor_of(candidate.record.floors, container.name, pass.now));
  if (raises.while_down && raises.kills > 1 && raised && container.status.running_since &&
      candidate.progress == Progress::settled && limit + 1_Mi <= most_for_today(pass, container, raises)) {
    set_floor(pass, candidate, container, limit + 1_Mi, Reason::raise_ineffective);
  }
}

/// Page cache fills any limit, so these raises total at most half of the limit that they started from.
void raise_early(const Pass& pass, Candidate& candidate, const Container& container) {
  const Bytes limit = limit_of(container.resources);
  const Raises* raises = find_in(candidate.record.raises, container.name);
  const Bytes base = raises != nullptr && raises->early_base > 0_B ? std::min(raises->early_base, limit) : limit;
  const Bytes raised = std::min({bumped(pass, container, limit), scale_down(base, 3, 2),
                                 pass.settings.max_allowed_memory.value_or(Bytes::max())});
  if (raised > std::max(limit, limit_of(floor_of(candidate.record.floors, container.name, pass.now))) &&
      candidate.progress == Progress::settled && cost_of(container, Resource::memory, pass.record) == Cost::free) {
    candidate.record.raises[container.name].early_base = base;
    set_floor(pass, candidate, container, raised, Reason::near_limit);
  }
}

void answer(const Pass& pass, Candidate& candidate, const Container& container) {
  const Member& member = *candidate.member;
  const Termination* kill = recent_kill(*candidate.pod, container, pass.now);
  const ContainerPolicy& policy = policy_for(pass.vpa, container.name);
  if ((kill == nullptr && !is_near_limit(member, container)) || limit_of(container.resources) == 0_B ||
      !policy.controlled.memory || !is_sized(container, pass.vpa, template_of(member))) {
    return;
  }
  if (policy.requests_only) {
    hold(candidate, held(Reason::requests_only, container.name + " needs a higher memory limit"));
  } else if (const auto obstacle = cannot_resize(pass.settings, member)) {
    hold(candidate, *obstacle);
  } else if (kill == nullptr) {
    raise_early(pass, candidate, container);
  } else if (node_ran_out(member, *kill)) {
    hold(candidate, held(Reason::node_out_of_memory, container.name + " was killed"));
  } else {
    answer_kill(pass, candidate, container, *kill);
    repair_raise(pass, candidate, container);
  }
}

bool keeps_dying(const Pod& pod, const PodRecord& record, const Container& container, Time now) {
  const Raises* raises = find_in(record.raises, container.name);
  const Termination* kill = recent_kill(pod, container, now);
  return raises != nullptr && raises->kills >= kills_before_recreating && !container.status.running_since &&
         kill != nullptr && kill->finished - kill->started < time_to_repair;
}

}  // namespace

const Termination* recent_kill(const Pod& pod, const Container& container, Time now) {
  const ContainerStatus& status = container.status;
  const auto& last = status.terminated ? status.terminated : status.last_termination;
  const bool stayed_up = status.running_since && now >= *status.running_since + stays_up;
  return last && last->oom_killed && !stayed_up && pod.restarts_containers ? &*last : nullptr;
}

bool is_near_limit(const Member& member, const Container& container) {
  const RecentMemory* usage = find_in(memory_of(member), container.name);
  const Bytes limit = limit_of(container.resources);
  return usage != nullptr && usage->rising && limit > 0_B && usage->latest > scale_down(limit, 95, 100);
}

void answer_memory_emergencies(Pass& pass, Candidate& candidate) {
  for (const Container& container : candidate.pod->containers) {
    answer(pass, candidate, container);
  }
}

bool kills_go_on(const Pod& pod, const PodRecord& record, Time now) {
  return std::ranges::any_of(pod.containers,
                             [&](const Container& each) { return keeps_dying(pod, record, each, now); });
}

/// A new pod gets a new cgroup. That helps if its limit is above the one that the old cgroup may be stuck at, and
/// either it passes the last kill too, or raising in place has come to an end.
bool raises_fail(const Pass& pass, const Candidate& candidate, const Sizes& replacement) {
  return std::ranges::any_of(candidate.pod->containers, [&](const Container& container) {
    if (!keeps_dying(*candidate.pod, candidate.record, container, pass.now)) {
      return false;
    }
    const Raises& raises = candidate.record.raises.find(container.name)->second;
    const Bytes limit = limit_of(size_of(replacement, container.name));
    const bool exhausted = limit_of(container.resources) <= raises.last_hit;
    return limit > raises.first_limit && (exhausted || limit >= limit_of(container.resources));
  });
}

}  // namespace snug::planning
