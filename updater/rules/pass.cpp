#include "updater/rules/pass.h"

#include <algorithm>

#include "model/sizes.h"
#include "updater/refusals.h"
#include "updater/rules/rules.h"

namespace snug::planning {
namespace {

bool is_stable(const Pod& pod, Time now) {
  return pod.ready && std::ranges::all_of(pod.containers, [&](const Container& container) {
           const ContainerStatus& status = container.status;
           return container.kind == ContainerKind::init || status.restart_count == 0 ||
                  (status.running_since && now >= *status.running_since + stays_up);
         });
}

Resize resize_to(const Pass& pass, const Candidate& candidate, const Sizes& to, Reason reason) {
  const Pod& pod = *candidate.pod;
  Resize resize{.reason = reason,
                .sent = pass.now,
                .changed = pass.now,
                .from = candidate.spec,
                .was_ready = pod.ready,
                .was_stable = is_stable(pod, pass.now)};
  for (const Container& container : pod.containers) {
    if (container.status.running_since) {
      resize.restart_counts.emplace(container.name, container.status.restart_count);
    }
  }
  for (const Change& change : changes_between(pod, candidate.spec, to)) {
    resize.restarts = resize.restarts || cost_of(*change.container, change.resource, pass.record) == Cost::restart;
  }
  watch_decreases(resize, candidate.record.resize, to, pass.now);
  return resize;
}

}  // namespace

bool updates_pods(const Vpa& vpa) {
  return vpa.mode != UpdateMode::off && vpa.mode != UpdateMode::initial && vpa.problems.empty();
}

bool resizes_pods(const Vpa& vpa) {
  return vpa.mode == UpdateMode::in_place || vpa.mode == UpdateMode::in_place_or_recreate;
}

bool evicts_pods(const Vpa& vpa) { return updates_pods(vpa) && vpa.mode != UpdateMode::in_place; }

bool is_paused(const Workload& workload, Time now) { return workload.paused || workload.vpa->paused_until > now; }

const PodTemplate* template_of(const Member& member) {
  const auto owner =
      std::ranges::find_if(member.owners, [](const Owner* each) { return each->pod_template.has_value(); });
  return owner == member.owners.end() ? nullptr : &*(*owner)->pod_template;
}

const Surroundings& surroundings_of(const Pass& pass, Candidate& candidate) {
  if (!candidate.surroundings) {
    candidate.surroundings =
        pass.workload.surroundings ? pass.workload.surroundings(*candidate.member) : Surroundings{};
  }
  return *candidate.surroundings;
}

const PodMemory& memory_of(const Member& member) {
  static const PodMemory unknown;
  return member.memory != nullptr ? *member.memory : unknown;
}

Group& group_of(Pass& pass, const Candidate& candidate) { return pass.groups[candidate.pod->owner]; }

const Resources& floor_of(const ByName<Floor>& floors, std::string_view container, Time now) {
  static constexpr Resources none;
  const Floor* floor = find_in(floors, container);
  return floor != nullptr && now < floor->until ? floor->size : none;
}

void raise_floor(ByName<Floor>& floors, const std::string& container, const Resources& size, Reason reason, Time now) {
  const Resources raised = highest(floor_of(floors, container, now), size);
  floors[container] = {.size = raised, .until = now + floor_lasts, .reason = reason};
}

void look_again(Pass& pass, Time at) { pass.plan.look_again = std::min(pass.plan.look_again.value_or(at), at); }

bool waits_until(Pass& pass, Time until) {
  if (pass.now < until) {
    look_again(pass, std::chrono::ceil<std::chrono::seconds>(until));
  }
  return pass.now < until;
}

Hold held(Reason reason, std::string detail) { return {.reason = reason, .detail = std::move(detail)}; }

void hold(Candidate& candidate, Hold why) {
  if (std::ranges::find(candidate.holds, why.reason, &Hold::reason) == candidate.holds.end()) {
    why.pod = candidate.pod->key.name;
    candidate.holds.push_back(std::move(why));
  }
}

void hold(Candidate& candidate, std::span<const Cut> cuts) {
  for (const Cut& cut : cuts) {
    std::string subject = cut.container;
    if (cut.resource) {
      subject += (subject.empty() ? "" : " ") + std::string(name_of(*cut.resource));
    }
    hold(candidate, held(cut.reason, subject.empty() ? cut.detail : subject + ": " + cut.detail));
  }
}

Action& act(Pass& pass, Candidate& candidate, Action::Kind kind, Reason reason, std::string evidence) {
  const Pod& pod = *candidate.pod;
  candidate.taken = true;
  candidate.noted = false;
  return pass.plan.actions.emplace_back(Action{.kind = kind,
                                               .pod = pod.key,
                                               .uid = pod.uid,
                                               .resource_version = pod.resource_version,
                                               .reason = reason,
                                               .evidence = std::move(evidence),
                                               .from = candidate.spec,
                                               .to = candidate.spec,
                                               .record = candidate.record,
                                               .record_on_failure = candidate.record});
}

Action& resize(Pass& pass, Candidate& candidate, Sizes to, Reason reason, std::string evidence) {
  Action& action = act(pass, candidate, Action::Kind::resize, reason, std::move(evidence));
  PodRecord& record = action.record;
  record.resize = resize_to(pass, candidate, to, reason);
  if (record.original.empty()) {
    for (const Container& container : candidate.pod->containers) {
      record.original[container.name] = container.before_boost.value_or(container.resources);
    }
  }
  record.intended = to;
  record.failures.reset();
  action.restarts = record.resize->restarts;
  action.inputs = digest_of(surroundings_of(pass, candidate));
  action.to = std::move(to);
  return action;
}

}  // namespace snug::planning
