#include <algorithm>

#include "model/sizes.h"
#include "updater/rules/rules.h"

/// Changes that restart nothing. Increases go at once; decreases take their time.
namespace snug::planning {
namespace {

bool cools_down(Pass& pass, const Candidate& candidate, const Change& change) {
  const auto& last = candidate.record.resize;
  return last && part_of(size_of(last->from, change.container->name), change.resource) != change.from &&
         waits_until(pass, last->changed + pass.settings.decrease_cooldown);
}

std::optional<Hold> may_not_lower(Pass& pass, const Candidate& candidate, const Change& change) {
  if (auto why = may_not_shrink(pass, candidate)) {
    return why;
  }
  if (change.resource == Resource::cpu && change.container->has_liveness_probe && !candidate.pod->ready) {
    return held(Reason::startup_cpu, change.container->name + " is not Ready yet");
  }
  if (cools_down(pass, candidate, change)) {
    return held(Reason::cooling_down);
  }
  const Group& group = group_of(pass, candidate);
  if (change.lowers_memory_limit() && group.soaking >= std::max(tolerance_of(pass, group), 1)) {
    return held(Reason::soaking);
  }
  return std::nullopt;
}

/// A request that rises need not wait for its limit to be allowed down.
bool must_wait(Pass& pass, Candidate& candidate, Change& change) {
  const auto why = exceeds(change.from, change.to) ? may_not_lower(pass, candidate, change) : std::nullopt;
  if (!why) {
    return false;
  }
  hold(candidate, *why);
  const bool decrease = change.is_decrease();
  change.to = highest(change.to, change.from);
  return decrease;
}

bool follows_load(const Candidate& candidate, const Change& change) {
  return change.resource == Resource::cpu &&
         std::ranges::find(candidate.following, change.container->name) != candidate.following.end();
}

}  // namespace

bool lowered_limit_soaks(Pass& pass, const Candidate& candidate) {
  const auto& resize = candidate.record.resize;
  if (!resize || resize->phase == Resize::Phase::withdrawn) {
    return false;
  }
  return std::ranges::any_of(changes_between(*candidate.pod, resize->good, candidate.spec),
                             &Change::lowers_memory_limit) &&
         (resize->phase == Resize::Phase::sent || waits_until(pass, resize->changed + pass.settings.decrease_soak));
}

std::optional<Hold> may_not_shrink(Pass& pass, const Candidate& candidate) {
  if (is_paused(pass.workload, pass.now)) {
    return held(Reason::paused);
  }
  if (!pass.budget.cache_fresh) {
    return held(Reason::cache_stale);
  }
  if (group_of(pass, candidate).rolling_out) {
    return held(Reason::rollout);
  }
  return std::nullopt;
}

/// `fit` keeps the class for the whole change, but a part of it may not.
bool keeps_qos(Candidate& candidate, const Sizes& to) {
  const bool keeps =
      qos_of(with_sizes({.containers = candidate.pod->containers, .pod_resources = candidate.pod->pod_resources},
                        to)) == qos_of(*candidate.pod);
  if (!keeps) {
    hold(candidate, held(Reason::qos_class));
  }
  return keeps;
}

void resize_freely(Pass& pass, Candidate& candidate, Changes changes, Reason reason) {
  if (std::erase_if(changes, [&](const Change& change) { return trial_holds_back(pass, change); }) > 0) {
    hold(candidate, held(Reason::trial_under_way));
  }
  if (changes.empty()) {
    return;
  }
  Sizes to = with_changes(candidate.spec, changes);
  if (!keeps_qos(candidate, to)) {
    return;
  }
  if (pass.allowance.resizes <= 0) {
    hold(candidate, held(Reason::rate_limited));
    look_again(pass, pass.now + 1s);
    return;
  }
  --pass.allowance.resizes;
  start_trial(pass, changes);
  group_of(pass, candidate).soaking += std::ranges::any_of(changes, &Change::lowers_memory_limit) ? 1 : 0;

  const bool follows = std::ranges::any_of(changes, [&](const Change& each) { return follows_load(candidate, each); });
  Action& action = resize(pass, candidate, std::move(to), follows ? Reason::following_load : reason,
                          evidence_for(pass, candidate, changes));
  for (const Change& change : changes) {
    if (follows_load(candidate, change) && !is_followed(action.record, *change.container)) {
      action.record.followed.push_back(change.container->name);
    }
  }
}

void make_free_changes(Pass& pass, Candidate& candidate) {
  Changes changes;
  for (Change change : candidate.free) {
    if (!must_wait(pass, candidate, change)) {
      changes.push_back(change);
    }
  }
  resize_freely(pass, candidate, std::move(changes), Reason::off_target);
}

}  // namespace snug::planning
