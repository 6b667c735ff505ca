#include <algorithm>

#include "updater/records.h"
#include "updater/refusals.h"
#include "updater/view/steps.h"

/// Drops from the records what has expired, or was learnt of another template.
namespace snug::planning {
namespace {

/// Replicas of snug may disagree about the time, but not by this much.
constexpr Duration clock_skew = 1h;

/// The live pod that was created first, or last.
const Member* first_created(const Workload& workload, const auto& order) {
  const Member* first = nullptr;
  for (const Member& member : workload.members) {
    if (is_live(*member.pod) && (first == nullptr || order(member.pod->created, first->pod->created))) {
      first = &member;
    }
  }
  return first;
}

/// Of the top-most owner that has a template, which a rollout's ReplicaSets and a CronJob's Jobs share.
std::string_view fingerprint_of(const Member& newest) {
  std::string_view fingerprint = revision_of(*newest.pod);
  for (const Owner* owner : newest.owners) {
    fingerprint = owner->pod_template ? owner->pod_template->fingerprint : fingerprint;
  }
  return fingerprint;
}

/// What the old pods showed during a rollout says nothing about the new ones.
void try_again(WorkloadRecord& record) {
  for (auto& [container, verdicts] : record.verdicts) {
    for (Verdict* verdict : {&verdicts.cpu, &verdicts.memory}) {
      *verdict = *verdict == Verdict::free ? Verdict::untried : *verdict;
    }
  }
}

/// The record has `fingerprint/revision`. The revision is the oldest pod's, and so changes when a rollout ends.
void track_fingerprint(const Given& given, Record& record) {
  const Member* newest = first_created(given.workload, std::greater());
  const bool acts = updates_pods(given.vpa) || given.vpa.restoring;
  if (newest == nullptr || (!acts && record->verdicts.empty() && !record->backoff)) {
    return;
  }
  const std::string_view stored = record->template_fingerprint;
  const std::string_view fingerprint = fingerprint_of(*newest);
  const std::string_view revision = revision_of(*first_created(given.workload, std::less())->pod);
  const bool new_template = !fingerprint.empty() && fingerprint != stored.substr(0, stored.find('/'));
  if (!new_template && (revision.empty() || revision == stored.substr(stored.find('/') + 1))) {
    return;
  }
  WorkloadRecord& edited = record.edit();
  edited.template_fingerprint = std::string(fingerprint) + "/" + std::string(revision);
  try_again(edited);
  if (new_template) {
    edited.verdicts.clear();
    edited.backoff.reset();
  }
}

template <class T>
void forget(Record& record, ByName<T> WorkloadRecord::* entries, const auto& is_over) {
  const auto over = [&](const auto& entry) { return is_over(entry.second); };
  if (std::ranges::any_of((*record).*entries, over)) {
    std::erase_if(record.edit().*entries, over);
  }
}

bool is_void(const Floor& floor, Time now) {
  return floor.until <= now || floor.until > now + floor_lasts + clock_skew;
}

Time later_of(const PerResource<Time>& times) { return std::max(times.cpu, times.memory); }

bool has_lapsed(const Resize& resize, const UpdaterSettings& settings, Time now) {
  const Duration matters =
      std::max({settings.decrease_cooldown, settings.decrease_soak, settings.canary_wait + 5min, stays_up});
  return resize.phase != Resize::Phase::sent && now > std::max(resize.changed + matters, resize.watch_until);
}

}  // namespace

void keep_up_record(const Given& given, Record& record) {
  const Time now = given.now;
  track_fingerprint(given, record);
  forget(record, &WorkloadRecord::floors, [&](const Floor& floor) { return is_void(floor, now); });
  forget(record, &WorkloadRecord::raised, [&](const Floor& floor) { return floor.until <= now; });
  forget(record, &WorkloadRecord::hpa_until, [&](const auto& until) { return later_of(until) <= now; });
  forget(record, &WorkloadRecord::troubles,
         [&](const Trouble& trouble) { return std::max(later_of(trouble.requests), later_of(trouble.limits)) <= now; });
}

/// Times far ahead can only be forged, and would never expire.
void forget_old(const Given& given, PodView& pod) {
  const Time now = given.now;
  PodRecord& record = pod.record;
  const auto forged = [&](Time time) { return time > now + clock_skew; };
  std::erase_if(record.floors, [&](const auto& entry) { return is_void(entry.second, now); });
  const auto& resize = record.resize;
  const bool stranded = resize && resize->phase == Resize::Phase::withdrawn && is_stuck(pod.progress);
  if (resize &&
      ((has_lapsed(*resize, given.settings, now) && !stranded) || forged(resize->sent) || forged(resize->changed))) {
    record.resize.reset();
  }
  // A refusal outlives its expiry so that the next one waits longer.
  std::erase_if(record.refusals, [&](const Refusal& each) { return now > expiry_of(each) + 24h || forged(each.at); });
  if (record.failures && (now > record.failures->last + 1h || forged(record.failures->last))) {
    record.failures.reset();
  }
}

}  // namespace snug::planning
