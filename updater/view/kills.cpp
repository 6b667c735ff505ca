#include "updater/view/kills.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/fit/limit_rule.h"
#include "model/kill.h"
#include "model/left_alone.h"
#include "model/quantity.h"
#include "model/resize_cost.h"
#include "updater/records.h"
#include "updater/refusals.h"
#include "updater/view/steps.h"

/// Each emergency sets a floor for the container's memory limit, to which `raise_to_floors` then resizes it.
namespace snug::planning {
namespace {

constexpr int kills_before_recreating = 3;
/// A container that runs this long has had its raise repaired, so a new pod would fare no better.
constexpr Duration time_to_repair = 1min;

Bytes limit_of(const Resources& resources) { return or_zero<Bytes>(resources.limits); }

Bytes raised(Bytes limit, const Container& container, const Terms& terms) {
  const Bytes needed = bumped(limit, policy_for(terms.vpa, container.name), terms.settings);
  return needed > limit ? whole_mebibytes(needed) : limit;
}

/// Where the policy has a maximum, `fit` applies it.
Bytes most_for_today(const Raises& raises, const Container& container, const Terms& terms) {
  const ContainerPolicy& policy = policy_for(terms.vpa, container.name);
  if (policy.max_allowed.memory) {
    return Bytes::max();
  }
  return std::min(leak_cap(raises.first_limit, template_of(container, terms).proven.limits.memory),
                  max_allowed<Bytes>(policy, terms.settings).value_or(Bytes::max()));
}

Bytes floor_limit(const PodView& pod, const Container& container, Time now) {
  return limit_of(floor_in(pod.record.floors, container.name, now));
}

void set_floor(PodView& pod, const Container& container, Bytes limit, Reason reason, Time now) {
  raise_floor(pod.record.floors, container.name, {.limits = {.memory = limit}}, reason, now + floor_lasts);
  pod.has_news = true;
}

void answer_kill(const Termination& kill, PodView& pod, const Container& container, const Terms& terms) {
  const Bytes hit = limit_of(size_during(kill, pod.record, container));
  Raises& raises = pod.record.raises[container.name];
  if (kill.finished > raises.last_kill) {
    if (raises.kills == 0 || terms.now >= raises.since + 24h) {
      raises = {.since = terms.now, .first_limit = hit};
    }
    raises.last_kill = kill.finished;
    raises.last_hit = hit;
    raises.kills = one_more(raises.kills);
    set_floor(pod, container, std::min(raised(hit, container, terms), most_for_today(raises, container, terms)),
              Reason::oom_killed, terms.now);
  }
  if (const Bytes most = most_for_today(raises, container, terms); raised(raises.last_hit, container, terms) > most) {
    pod.remarks.hold(most == terms.settings.container_max.memory ? Reason::max_allowed : Reason::leak_suspected,
                     fmt::format("{} was killed {} times, and has gone from {} to {}", container.name, raises.kills,
                                 to_text(raises.first_limit), to_text(most)));
  }
}

/// A raise that reaches a container while it is down leaves the pod's cgroup at the old limit, though the kubelet
/// reports success (kubernetes/kubernetes#138760). Any change of the limit while it runs repairs that.
void repair_raise(PodView& pod, const Container& container, Time now) {
  const Raises& raises = pod.record.raises[container.name];
  const Bytes limit = limit_of(container.resources);
  if (raises.while_down && raises.kills > 1 && limit >= floor_limit(pod, container, now) &&
      container.status.running_since && pod.progress == Progress::settled) {
    set_floor(pod, container, limit + 1_Mi, Reason::raise_ineffective, now);
  }
}

/// Page cache fills any limit, so these raises total at most half of the limit that they started from.
void raise_early(PodView& pod, const Container& container, const Terms& terms) {
  const Bytes limit = limit_of(container.resources);
  const Raises* raises = find_in(pod.record.raises, container.name);
  const Bytes base = raises != nullptr && raises->early_base > 0_B ? std::min(raises->early_base, limit) : limit;
  const LimitFacts<Bytes> facts = limit_facts(container, terms, limit, 0_B, 0_B);
  const Bytes most = facts.rule == LimitRule::proportional ? scale_down(base, 3, 2) : facts.cap;
  const Bytes global = policy_for(terms.vpa, container.name).max_allowed.memory
                           ? Bytes::max()
                           : facts.max_allowed.value_or(Bytes::max());
  const Bytes wanted = std::min({raised(limit, container, terms), most, global});
  if (wanted > std::max(limit, floor_limit(pod, container, terms.now)) && pod.progress == Progress::settled &&
      cost_of(container, Resource::memory, terms.record) == Cost::free) {
    pod.record.raises[container.name].early_base = base;
    set_floor(pod, container, wanted, Reason::near_limit, terms.now);
  }
}

bool is_near_limit(const Member& member, const Container& container) {
  const RecentMemory* usage = find_in(memory_of(member), container.name);
  return usage != nullptr && usage->rising && usage->latest > scale_down(limit_of(container.resources), 95, 100);
}

void answer(const Given& given, PodView& pod, const Container& container, const Terms& terms) {
  const Termination* kill = recent_kill(pod.pod, container, given.now);
  const ContainerPolicy& policy = policy_for(given.vpa, container.name);
  const Node* node = pod.member.node;
  if (limit_of(container.resources) == 0_B || (kill == nullptr && !is_near_limit(pod.member, container)) ||
      !policy.controlled.memory || !is_sized(container, given.vpa, pod.pod_template)) {
    return;
  }
  if (kill != nullptr &&
      cause_of(*kill, pod.pod, container, node != nullptr ? node->memory_pressure_at : std::nullopt) == Cause::node) {
    pod.remarks.hold(Reason::node_out_of_memory, container.name + " was killed");
  } else if (policy.requests_only) {
    pod.remarks.hold(Reason::requests_only, container.name + " needs a higher memory limit");
  } else if (const auto obstacle = cannot_resize(given, pod)) {
    pod.remarks.hold(*obstacle);
  } else if (kill == nullptr) {
    raise_early(pod, container, terms);
  } else {
    answer_kill(*kill, pod, container, terms);
    repair_raise(pod, container, given.now);
  }
}

}  // namespace

void answer_memory_emergencies(const Given& given, const WorkloadRecord& record, PodView& pod) {
  for (const Container& container : pod.pod.containers) {
    answer(given, pod, container, terms_of(given, record, pod));
  }
}

const Termination* recent_kill(const Pod& pod, const Container& container, Time now) {
  const Termination* run = last_run(container);
  const auto& since = container.status.running_since;
  const bool stayed_up = since && now >= *since + stays_up;
  return run != nullptr && run->oom_killed && !stayed_up && is_restarted(pod, container) ? run : nullptr;
}

bool keeps_dying(const PodView& pod, const Container& container, Time now) {
  const Raises* raises = find_in(pod.record.raises, container.name);
  const Termination* kill = recent_kill(pod.pod, container, now);
  return raises != nullptr && raises->kills >= kills_before_recreating && !container.status.running_since &&
         kill != nullptr && kill->finished - kill->started < time_to_repair;
}

bool kills_go_on(const PodView& pod, Time now) {
  return std::ranges::any_of(pod.pod.containers, [&](const Container& each) { return keeps_dying(pod, each, now); });
}

}  // namespace snug::planning
