#include <algorithm>

#include "model/left_alone.h"
#include "model/new_pod.h"
#include "model/sizes.h"
#include "updater/records.h"
#include "updater/refusals.h"
#include "updater/view/steps.h"

/// Which of snug's disruptions are over. An eviction lasts until its replacement is Ready, a restart until the pod is.
namespace snug::planning {
namespace {

constexpr Duration time_to_go = 30s;
constexpr Duration time_to_return = 10min;
constexpr Duration first_backoff = 30min;
constexpr Duration longest_restart = 1h;

bool misses(const PodView& pod, const Vpa& vpa, const Sizes& sizes) {
  return std::ranges::any_of(changes_between(pod.pod, pod.spec, sizes), [&](const Change& change) {
    const Container& container = *change.container;
    const bool boosted = change.resource == Resource::cpu && container.before_boost;
    return is_sized(container, vpa, pod.pod_template) && admission_sees(container, pod.pod_template) && !boosted &&
           noticeable({.requests = change.from.requests}, {.requests = change.to.requests});
  });
}

/// More evictions would then change nothing. The target may have moved since, so the present one counts too.
bool arrived_unchanged(const Given& given, const WorkloadRecord& record, const PodView& newcomer,
                       const Sizes& expected) {
  return !newcomer.record.resize && misses(newcomer, given.vpa, expected) &&
         misses(newcomer, given.vpa,
                fit_new_pod(terms_of(given, record, newcomer), surroundings_of(given, newcomer)).sizes);
}

bool at_full_strength(std::span<const PodView> pods) {
  return std::ranges::all_of(pods, [&](const PodView& pod) {
    const auto& owners = pod.member.owners;
    return std::ssize(pods) >= (owners.empty() ? std::nullopt : owners.front()->replicas).value_or(0);
  });
}

/// The pod is still there: the eviction was refused or lost, or has yet to show.
bool may_still_go(const Disruption& eviction, PodView& pod, Record& record, Time now) {
  const auto& failures = pod.record.failures;
  // Only the PDB's answer is final. A call that timed out may still arrive.
  const bool refused = failures && failures->last >= eviction.at && failures->reason == Reason::pdb_exhausted;
  if (!refused && pod.remarks.waits(now, eviction.at + time_to_go)) {
    pod.disrupted = Disrupted::being_evicted;
    return true;
  }
  std::erase_if(record.edit().changes, [&](const PastChange& change) {
    return change.eviction && change.at == eviction.at && change.pod == eviction.pod;
  });
  return false;
}

bool awaits_replacement(const Given& given, const Disruption& eviction, std::span<const PodView> pods, Record& record,
                        Remarks& remarks) {
  int newcomers = 0;
  int ready = 0;
  for (const PodView& newcomer : pods) {
    if (newcomer.pod.created <= eviction.newest_pod) {
      continue;
    }
    ++newcomers;
    ready += newcomer.pod.ready ? 1 : 0;
    if (arrived_unchanged(given, *record, newcomer, eviction.expected)) {
      back_off_evictions(record, given.now);
    }
  }
  if (newcomers > 0 && ready == newcomers && at_full_strength(pods)) {
    if (record->backoff && record->backoff->until <= given.now) {
      record.edit().backoff.reset();
    }
    return false;
  }
  if (remarks.waits(given.now, eviction.at + time_to_return)) {
    return true;
  }
  if (newcomers == 0) {
    back_off_evictions(record, given.now);
  }
  return false;
}

/// Ready stays True while the container is down, so only a higher restart count shows that it has been.
bool restart_is_over(const Given& given, const Disruption& restart, PodView& pod) {
  const auto waits = [&](Time until) { return pod.remarks.waits(given.now, until); };
  const auto& resize = pod.record.resize;
  if (!waits(restart.at + longest_restart)) {
    return true;
  }
  if (!pod.pod.record_problem.empty() || (resize && resize->phase == Resize::Phase::sent)) {
    return false;
  }
  const bool was_sent = resize && resize->sent >= restart.at;
  if (!pod.pod.ready && (was_sent || pod.busy)) {
    // From then on it is left to the PDB, which counts it as down anyway.
    return !waits(std::max(restart.at, pod.pod.ready_changed) + time_to_return);
  }
  const auto restarted = [&](const Container& each) { return restarted_since(*resize, each); };
  const bool restart_to_come = was_sent && resize->phase == Resize::Phase::applied && resize->restarts &&
                               !resize->restart_counts.empty() && std::ranges::none_of(pod.pod.containers, restarted);
  return !pod.busy && (!restart_to_come || !waits(resize->changed + given.settings.acknowledge_timeout));
}

/// One that is over stays until its entry in the PDB has been given back, and the pod's record says what happened.
bool restart_lasts(const Given& given, const Disruption& restart, PodView& pod) {
  if (!restart_is_over(given, restart, pod)) {
    pod.disrupted = Disrupted::restarting;
  } else if (!restart.pdb.empty() || pod.has_news) {
    pod.disrupted = Disrupted::restart_over;
  }
  return pod.disrupted != Disrupted::no;
}

}  // namespace

void track_disruptions(const Given& given, std::vector<PodView>& pods, Record& record, Remarks& remarks) {
  if (record->disruptions.empty()) {
    return;
  }
  std::vector<Disruption> under_way = record->disruptions;
  std::erase_if(under_way, [&](const Disruption& each) {
    const auto pod = std::ranges::find_if(pods, [&](const PodView& other) { return other.pod.uid == each.uid; });
    if (pod == pods.end()) {
      // The disruption controller itself removes the entry of a pod that is going.
      return !each.eviction || !awaits_replacement(given, each, pods, record, remarks);
    }
    return each.eviction ? !may_still_go(each, *pod, record, given.now) : !restart_lasts(given, each, *pod);
  });
  record.edit().disruptions = std::move(under_way);
}

void back_off_evictions(Record& record, Time now) {
  if (const auto backoff = record->backoff; !backoff || backoff->until <= now) {
    const int count = backoff ? one_more(backoff->count) : 1;
    record.edit().backoff = {.until = now + back_off(first_backoff, count), .count = count};
  }
}

}  // namespace snug::planning
