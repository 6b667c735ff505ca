#include "updater/plan.h"

#include <algorithm>

#include "updater/refusals.h"
#include "updater/rules/rules.h"
#include "updater/standing.h"

namespace snug {
namespace planning {
namespace {

/// Brings the records up to date with what has happened to the pod.
void observe(Pass& pass, Candidate& candidate) {
  if (!candidate.pod->record_problem.empty()) {
    hold(candidate, held(Reason::state_unreadable, candidate.pod->record_problem));
    candidate.taken = true;
    return;
  }
  follow_resize(pass, candidate);
  judge_trial(pass, candidate);
  if (updates_pods(pass.vpa)) {
    respect_others_changes(pass, candidate);
    watch_for_harm(pass, candidate);
    answer_memory_emergencies(pass, candidate);
  }
}

bool backs_off(Pass& pass, Candidate& candidate, Duration longest) {
  const auto& failures = candidate.record.failures;
  if (!failures || !waits_until(pass, failures->last + back_off(1s, failures->count, longest))) {
    return false;
  }
  hold(candidate, held(failures->reason, failures->message));
  return true;
}

/// What ends an outage, or undoes a resize that went wrong. No budget applies.
void act_urgently(Pass& pass, Candidate& candidate) {
  if (backs_off(pass, candidate, 8s)) {
    return;
  }
  for (const auto rule : {raise_to_floors, undo_failed_resize, resize_back_if_unschedulable}) {
    if (!candidate.taken) {
      rule(pass, candidate);
    }
  }
}

void follow_disruptions(Pass& pass) {
  std::vector<Disruption> under_way;
  for (Disruption disruption : std::vector(pass.record.disruptions)) {
    const auto found =
        std::ranges::find(pass.candidates, disruption.uid, [](const Candidate& each) { return each.pod->uid; });
    Candidate* candidate = found == pass.candidates.end() ? nullptr : &*found;
    if (disruption.eviction ? await_replacement(pass, disruption, candidate)
                            : keep_reservation(pass, disruption, candidate)) {
      under_way.push_back(std::move(disruption));
      if (candidate != nullptr) {
        candidate->taken = true;
      }
    }
  }
  pass.record.disruptions = std::move(under_way);
}

/// What disrupts nothing.
void act_freely(Pass& pass, Candidate& candidate) {
  if (candidate.taken || candidate.pod->node.empty() || backs_off(pass, candidate, 5min)) {
    return;
  }
  if (is_busy(pass, candidate)) {
    assess_if_stranded(pass, candidate);
    const Reason waiting =
        candidate.progress == Progress::deferred ? Reason::resize_deferred : Reason::resize_under_way;
    hold(candidate, held(candidate.obstacles.empty() ? waiting : candidate.obstacles.front().reason));
  } else if (is_boosted(*candidate.pod)) {
    end_boost(pass, candidate);
  } else if (updates_pods(pass.vpa)) {
    sort_changes_by_cost(pass, candidate);
    make_free_changes(pass, candidate);
  }
}

/// An eviction brings the whole change, so it goes before a restart that would bring a part.
void act_disruptively(Pass& pass, Candidate& candidate) {
  for (const auto rule : {recreate, take_what_fits, make_restarting_changes}) {
    if (!candidate.taken) {
      rule(pass, candidate);
    }
  }
}

void change_sizes(Pass& pass) {
  std::vector<Candidate*> candidates;
  candidates.reserve(pass.candidates.size());
  for (Candidate& candidate : pass.candidates) {
    candidates.push_back(&candidate);
  }
  // Only a pod that is up can show whether a resize restarts it.
  std::ranges::stable_partition(candidates, [](const Candidate* each) { return each->pod->ready; });
  for (Candidate* candidate : candidates) {
    act_freely(pass, *candidate);
  }
  std::erase_if(candidates, [](const Candidate* each) { return each->taken || !each->assessed; });
  order_by_need(pass, candidates);
  for (Candidate* candidate : candidates) {
    act_disruptively(pass, *candidate);
  }
}

void finish(Pass& pass) {
  for (Candidate& candidate : pass.candidates) {
    if (candidate.noted) {
      act(pass, candidate, Action::Kind::note, Reason::state_recorded);
    }
    std::ranges::move(candidate.holds, std::back_inserter(pass.plan.holds));
  }
  std::ranges::stable_partition(pass.plan.actions, &Action::urgent);
  pass.plan.disruptions_under_way = static_cast<int>(pass.record.disruptions.size());
  if (pass.vpa.record_problem.empty() && pass.record != pass.vpa.record) {
    pass.plan.record = std::move(pass.record);
  }
}

Plan make_plan(Pass pass) {
  keep_up_record(pass);
  for (const Member& member : pass.workload.members) {
    if (is_live(*member.pod)) {
      observe(pass, pass.candidates.emplace_back(candidate_for(pass, member)));
    }
  }
  find_trial_under_way(pass);
  for (Candidate& candidate : pass.candidates) {
    act_urgently(pass, candidate);
  }
  follow_disruptions(pass);
  if (pass.vpa.record_problem.empty() && pass.vpa.problems.empty()) {
    count_groups(pass);
    change_sizes(pass);
  }
  finish(pass);
  return std::move(pass.plan);
}

}  // namespace
}  // namespace planning

Plan plan(const Workload& workload, const Budget& budget, const UpdaterSettings& settings, Time now) {
  // Records and PDB entries keep whole seconds.
  now = std::chrono::floor<std::chrono::seconds>(now);
  Plan next;
  if (!at_rest(workload, settings, now)) {
    next =
        planning::make_plan({workload, *workload.vpa, budget, settings, now, workload.vpa->record, budget.allowance});
  }
  add_standing_holds(next, workload, settings, now);
  return next;
}

}  // namespace snug
