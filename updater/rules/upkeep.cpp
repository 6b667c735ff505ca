#include <algorithm>

#include "model/sizes.h"
#include "updater/refusals.h"
#include "updater/rules/rules.h"

namespace snug::planning {
namespace {

constexpr std::size_t changes_kept = 10;
constexpr Duration hpa_remembered = 7 * 24h;
/// So that an HPA that stays costs two writes a day, not one a plan.
constexpr Duration hpa_slack = 12h;
/// Replicas of snug may disagree about the time, but not by this much.
constexpr Duration clock_skew = 1h;

/// Of the top-most owner that has a template, which a rollout's ReplicaSets and a CronJob's Jobs share.
std::string_view fingerprint_of(const Workload& workload) {
  const auto newest =
      std::ranges::max_element(workload.members, {}, [](const Member& each) { return each.pod->created; });
  if (newest == workload.members.end()) {
    return {};
  }
  std::string_view fingerprint = revision_of(*newest->pod);
  for (const Owner* owner : newest->owners) {
    fingerprint = owner->pod_template ? owner->pod_template->fingerprint : fingerprint;
  }
  return fingerprint;
}

/// It changes when a rollout ends.
std::string_view oldest_revision(const Workload& workload) {
  const auto oldest =
      std::ranges::min_element(workload.members, {}, [](const Member& each) { return each.pod->created; });
  return oldest == workload.members.end() ? "" : revision_of(*oldest->pod);
}

/// The record has the two as `fingerprint/revision`.
bool template_changed(const Workload& workload) {
  const std::string_view fingerprint = fingerprint_of(workload);
  const std::string_view stored = workload.vpa->record.template_fingerprint;
  return !fingerprint.empty() && fingerprint != stored.substr(0, stored.find('/'));
}

bool revision_changed(const Workload& workload) {
  const std::string_view stored = workload.vpa->record.template_fingerprint;
  const std::string_view revision = oldest_revision(workload);
  return !revision.empty() && revision != stored.substr(stored.find('/') + 1);
}

/// What the old pods showed during a rollout says nothing about the new ones.
void try_again(WorkloadRecord& record) {
  for (auto& [container, verdicts] : record.verdicts) {
    for (Verdict* verdict : {&verdicts.cpu, &verdicts.memory}) {
      *verdict = *verdict == Verdict::free ? Verdict::untried : *verdict;
    }
  }
}

void for_each_unremembered_hpa(const Workload& workload, Time now, const auto& visit) {
  for (const Hpa& hpa : workload.hpas) {
    for (const auto& [container, scaled] : hpa.utilisation) {
      const auto* until = find_in(workload.vpa->record.hpa_until, container);
      for (const Resource resource : {Resource::cpu, Resource::memory}) {
        if (of(scaled, resource) && (until == nullptr || of(*until, resource) < now + hpa_remembered)) {
          visit(container, resource);
        }
      }
    }
  }
}

bool depends_on_template(const WorkloadRecord& record) { return !record.verdicts.empty() || record.backoff; }

void forget_floors(ByName<Floor>& floors, Time now) {
  std::erase_if(floors, [&](const auto& entry) {
    return entry.second.until <= now || entry.second.until > now + floor_lasts + clock_skew;
  });
}

/// Times far ahead can only be forged, and would never expire.
void forget_old(Candidate& candidate, const UpdaterSettings& settings, Time now) {
  PodRecord& record = candidate.record;
  const auto forged = [&](Time time) { return time > now + clock_skew; };
  forget_floors(record.floors, now);
  const auto& resize = record.resize;
  const bool stranded = resize && resize->phase == Resize::Phase::withdrawn && is_stuck(candidate.progress);
  if (resize &&
      ((has_lapsed(*resize, settings, now) && !stranded) || forged(resize->sent) || forged(resize->changed))) {
    record.resize.reset();
  }
  // A refusal outlives its expiry so that the next one waits longer.
  std::erase_if(record.refusals, [&](const Refusal& each) { return now > expiry_of(each) + 24h || forged(each.at); });
  if (record.failures && (now > record.failures->last + 1h || forged(record.failures->last))) {
    record.failures.reset();
  }
}

}  // namespace

bool record_needs_upkeep(const Workload& workload, Time now) {
  const WorkloadRecord& record = workload.vpa->record;
  bool needed = !record.disruptions.empty() ||
                (depends_on_template(record) && (template_changed(workload) || revision_changed(workload)));
  if (workload.vpa->mode != UpdateMode::off) {
    for_each_unremembered_hpa(workload, now, [&](const std::string&, Resource) { needed = true; });
  }
  return needed;
}

void keep_up_record(Pass& pass) {
  WorkloadRecord& record = pass.record;
  const bool new_template = template_changed(pass.workload);
  if ((new_template || revision_changed(pass.workload)) && (updates_pods(pass.vpa) || depends_on_template(record))) {
    record.template_fingerprint =
        std::string(fingerprint_of(pass.workload)) + "/" + std::string(oldest_revision(pass.workload));
    try_again(record);
    if (new_template) {
      record.verdicts.clear();
      record.backoff.reset();
    }
  }
  if (pass.vpa.mode != UpdateMode::off) {
    for_each_unremembered_hpa(pass.workload, pass.now, [&](const std::string& container, Resource resource) {
      of(record.hpa_until[container], resource) = pass.now + hpa_remembered + hpa_slack;
    });
  }
  std::erase_if(record.hpa_until,
                [&](const auto& entry) { return std::max(entry.second.cpu, entry.second.memory) <= pass.now; });
  forget_floors(record.floors, pass.now);
}

Candidate candidate_for(const Pass& pass, const Member& member) {
  const Pod& pod = *member.pod;
  Candidate candidate{.member = &member,
                      .pod = &pod,
                      .spec = sizes_of(pod),
                      .progress = progress_of(pod, pass.now),
                      .record = pod.record};
  forget_old(candidate, pass.settings, pass.now);
  return candidate;
}

bool has_lapsed(const Resize& resize, const UpdaterSettings& settings, Time now) {
  const Duration matters = std::max({settings.decrease_cooldown, settings.decrease_soak, Duration(stays_up)});
  return resize.phase != Resize::Phase::sent && now > std::max(resize.changed + matters, resize.watch_until);
}

void log_change(Pass& pass, PastChange change) {
  auto& changes = pass.record.changes;
  if (std::ranges::any_of(changes,
                          [&](const PastChange& each) { return each.at == change.at && each.pod == change.pod; })) {
    return;
  }
  const Sizes changed = difference(change.from, change.to);
  for (Sizes* sizes : {&change.from, &change.to}) {
    std::erase_if(*sizes, [&](const auto& entry) { return !changed.contains(entry.first); });
  }
  changes.insert(std::ranges::upper_bound(changes, change.at, {}, &PastChange::at), std::move(change));
  if (changes.size() > changes_kept) {
    changes.erase(changes.begin(), changes.end() - changes_kept);
  }
}

}  // namespace snug::planning
