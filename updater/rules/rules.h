#pragma once

#include <optional>
#include <span>
#include <string>

#include "updater/rules/pass.h"

/// The updater's rules, under the name of the file that holds each.
namespace snug::planning {

/// The kubelet forgets a container's crashes after it has run this long.
inline constexpr Duration stays_up = 10min;

// upkeep.cpp
bool record_needs_upkeep(const Workload& workload, Time now);
void keep_up_record(Pass& pass);
Candidate candidate_for(const Pass& pass, const Member& member);
bool has_lapsed(const Resize& resize, const UpdaterSettings& settings, Time now);
void log_change(Pass& pass, PastChange change);

// observe.cpp
bool changed_by_others(const Member& member);
void follow_resize(Pass& pass, Candidate& candidate);
void respect_others_changes(const Pass& pass, Candidate& candidate);

// trial.cpp
bool restarted_since(const Resize& resize, const Container& container);
bool awaits_verdict(const Pod& pod, const Resize& resize, const WorkloadRecord& record);
void judge_trial(Pass& pass, Candidate& candidate);
void find_trial_under_way(Pass& pass);
bool trial_holds_back(Pass& pass, const Change& change);
void start_trial(Pass& pass, std::span<const Change> changes);

// harm.cpp
void watch_decreases(Resize& resize, const std::optional<Resize>& previous, const Sizes& to, Time now);
void start_watch(Resize& resize, Time now);
bool is_failing(const Container& container);
void watch_for_harm(Pass& pass, Candidate& candidate);

// emergency.cpp
const Termination* recent_kill(const Pod& pod, const Container& container, Time now);
bool is_near_limit(const Member& member, const Container& container);
void answer_memory_emergencies(Pass& pass, Candidate& candidate);
bool raises_fail(const Pass& pass, const Candidate& candidate, const Sizes& replacement);
bool kills_go_on(const Pod& pod, const PodRecord& record, Time now);

// rescue.cpp
void raise_to_floors(Pass& pass, Candidate& candidate);

// after_patch.cpp
void undo_failed_resize(Pass& pass, Candidate& candidate);
/// `sizes`, but with each memory limit that the API server would not let fall from the spec's.
Sizes keeping_raised_limits(const Pass& pass, const Candidate& candidate, Sizes sizes);
/// For a pod whose refused resize could not be withdrawn.
void assess_if_stranded(Pass& pass, Candidate& candidate);
bool is_busy(Pass& pass, const Candidate& candidate);

// unschedulable.cpp
void resize_back_if_unschedulable(Pass& pass, Candidate& candidate);

// unboost.cpp
bool is_boosted(const Pod& pod);
void end_boost(Pass& pass, Candidate& candidate);

// aim.cpp
/// The request that snug aims for, before `fit`; empty for a resource that it leaves alone.
Amounts held_aim(const Vpa& vpa, const Pod& pod, const Container& container, Time now);
bool is_on_target(const Workload& workload, const Member& member, Time now);
Aims held_targets(const Pass& pass, const Candidate& candidate);
Fit fit_in_place(const Pass& pass, Candidate& candidate, const Aims& targets, const PodMemory& memory);
std::string evidence_for(const Pass& pass, const Candidate& candidate, std::span<const Change> changes);

// following.cpp
std::optional<Millicores> followed_cpu(const Vpa& vpa, const Pod& pod, const Container& container, Time now);
bool is_followed(const PodRecord& record, const Container& container);
void follow_load(const Pass& pass, Candidate& candidate, Sizes& sizes);
void stop_following(Pass& pass);

// obstacles.cpp
std::optional<Hold> cannot_resize(const UpdaterSettings& settings, const Member& member);
/// As on Kubernetes 1.33, whose API server refuses even to take back a raise that never applied.
bool limit_only_rises(const UpdaterSettings& settings, const Container& container);
std::optional<Hold> cannot_lower_limit(const Pass& pass, const Candidate& candidate, const Container& container);
/// What the pod's node has free; empty if the node is unknown.
std::optional<Totals> room_beside(const Candidate& candidate);
/// Moves the changes that the kubelet or the API server would turn down into the candidate's obstacles.
void set_aside_refused(Pass& pass, Candidate& candidate, Changes& changes);

// assess.cpp
void sort_changes_by_cost(Pass& pass, Candidate& candidate);
void take_what_fits(Pass& pass, Candidate& candidate);

// free_change.cpp
bool lowered_limit_soaks(Pass& pass, const Candidate& candidate);
/// Why a pod may not shrink now, whatever that costs.
std::optional<Hold> may_not_shrink(Pass& pass, const Candidate& candidate);
bool keeps_qos(Candidate& candidate, const Sizes& to);
void resize_freely(Pass& pass, Candidate& candidate, Changes changes, Reason reason);
void make_free_changes(Pass& pass, Candidate& candidate);

// worth.cpp
/// Upstream's reasons to disrupt a pod, judged on `changes` alone; or on the whole way to the target, before `fit`.
std::optional<Reason> reason_to_disrupt(const Pass& pass, const Candidate& candidate, std::span<const Change> changes);
bool may_be_worth_disrupting(const Workload& workload, const Member& member, const UpdaterSettings& settings, Time now);
bool meets_eviction_requirements(const Vpa& vpa, const Pod& pod, const Sizes& to);
void order_by_need(const Pass& pass, std::vector<Candidate*>& candidates);

// disruption.cpp
void count_groups(Pass& pass);
int tolerance_of(const Pass& pass, const Group& group);
const Pdb* pdb_of(const Pass& pass, const Pod& pod);
std::optional<Hold> may_not_disrupt(Pass& pass, const Candidate& candidate);
void count_disruption(Pass& pass, const Candidate& candidate, Action& action, Disruption disruption);

// restart.cpp
void restart(Pass& pass, Candidate& candidate, std::span<const Change> changes, Reason reason);
void make_restarting_changes(Pass& pass, Candidate& candidate);

// reservation.cpp
/// False once the disruption is over and snug holds nothing for it.
bool keep_reservation(Pass& pass, Disruption& disruption, Candidate* candidate);

// eviction.cpp
void recreate(Pass& pass, Candidate& candidate);

// replacement.cpp
/// False once the replacement is Ready, or is not coming.
bool await_replacement(Pass& pass, Disruption& disruption, const Candidate* candidate);
void back_off_evictions(Pass& pass);

}  // namespace snug::planning
