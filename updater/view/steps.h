#pragma once

#include "updater/view/view.h"

/// The steps of `view_of`, by the file that holds them. Each may change only what it takes by reference.
namespace snug::planning {

using Record = Revised<WorkloadRecord>;

// upkeep.cpp
void keep_up_record(const Given& given, Record& record);
void forget_old(const Given& given, PodView& pod);

// templates.cpp
void track_templates(const Given& given, Record& record);

// scalers.cpp
void track_scalers(const Given& given, Record& record);

// hpa_requests.cpp
void track_hpa_requests(const View& view, Record& record);

// resize_progress.cpp
void track_resize(const Given& given, PodView& pod, Record& record);
void respect_others_changes(const Given& given, PodView& pod);

// canary.cpp
void judge_canary(const Given& given, PodView& pod, Record& record);
std::optional<Time> canary_until(const View& view);

// harm.cpp
void watch_for_harm(const Given& given, PodView& pod, Record& record);

// trouble.cpp
void watch_for_trouble(const Given& given, const Member& member, Record& record, Remarks& remarks);

// kills.cpp
void answer_memory_emergencies(const Given& given, const WorkloadRecord& record, PodView& pod);

// unschedulable.cpp
bool is_too_large_to_schedule(const Given& given, const WorkloadRecord& record, PodView& pod);
std::vector<Sizes> precedents_of(const View& view);

// refused_pods.cpp
void track_refused_pods(const View& view, Record& record, Remarks& remarks);

// crowding.cpp
void find_crowding(View& view);

// disruptions.cpp
void track_disruptions(const Given& given, std::vector<PodView>& pods, Record& record, Remarks& remarks);
void back_off_evictions(Record& record, Time now);

// groups.cpp
std::vector<Group> count_groups(const Given& given, const WorkloadRecord& record, std::vector<PodView>& pods);

// aimed.cpp
void aim(const Given& given, const WorkloadRecord& record, PodView& pod);

// wanted.cpp
Wanted wanted_by(const View& view, const PodView& pod, Remarks& remarks);
/// The spec once all changes in place are made, however long each has to wait.
Sizes settled_in_place(const View& view, const PodView& pod);

// following.cpp
/// Puts the CPU requests that follow the load into `sizes`.
void follow_load(const View& view, const PodView& pod, Sizes& sizes);
/// Whether the change takes a request elsewhere than where it would rest, in order to follow use.
bool follows_use(const PodView& pod, const Change& change);
void stop_following(Record& record, Resource resource, Time now);

// standing.cpp
Remarks standing_holds(const View& view);

}  // namespace snug::planning
