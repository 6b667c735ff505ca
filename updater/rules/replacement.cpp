#include <algorithm>

#include "model/sizes.h"
#include "updater/refusals.h"
#include "updater/rules/rules.h"

/// An eviction lasts until its replacement is Ready. If that arrives unchanged, more evictions would change nothing.
namespace snug::planning {
namespace {

constexpr Duration time_to_go = 30s;
constexpr Duration time_to_return = 10min;
constexpr Duration first_backoff = 30min;

bool misses(const Candidate& candidate, const Vpa& vpa, const Sizes& sizes) {
  const PodTemplate* pod_template = template_of(*candidate.member);
  return std::ranges::any_of(changes_between(*candidate.pod, candidate.spec, sizes), [&](const Change& change) {
    const Container& container = *change.container;
    const bool boosted = change.resource == Resource::cpu && container.before_boost;
    return is_sized(container, vpa, pod_template) && admission_sees(container, pod_template) && !boosted &&
           noticeable({.requests = change.from.requests}, {.requests = change.to.requests});
  });
}

/// The target may have moved since the eviction, so the present one counts too.
bool arrived_unchanged(const Pass& pass, Candidate& newcomer, const Sizes& expected) {
  if (newcomer.record.resize || !misses(newcomer, pass.vpa, expected)) {
    return false;
  }
  const Aims targets = with_floors(targets_of(pass.vpa), pass.record.floors, pass.now);
  return misses(newcomer, pass.vpa,
                fit_new(*newcomer.pod, targets, pass.vpa, surroundings_of(pass, newcomer), pass.now).sizes);
}

/// The pod is still there: the eviction was refused or lost, or has yet to show.
bool may_still_go(Pass& pass, const Disruption& disruption, const Candidate& candidate) {
  const auto& failures = candidate.record.failures;
  // Only the PDB's answer is final. A call that timed out may still arrive.
  const bool refused = failures && failures->last >= disruption.at && failures->reason == Reason::pdb_exhausted;
  if (!refused && waits_until(pass, disruption.at + time_to_go)) {
    return true;
  }
  std::erase_if(pass.record.changes, [&](const PastChange& change) {
    return change.eviction && change.at == disruption.at && change.pod == disruption.pod;
  });
  return false;
}

bool at_full_strength(const Pass& pass) {
  return std::ranges::all_of(pass.workload.members, [&](const Member& member) {
    const auto wanted = member.owners.empty() ? std::nullopt : member.owners.front()->replicas;
    return !is_live(*member.pod) || static_cast<int>(pass.candidates.size()) >= wanted.value_or(0);
  });
}

}  // namespace

bool await_replacement(Pass& pass, Disruption& disruption, const Candidate* candidate) {
  if (candidate != nullptr) {
    return may_still_go(pass, disruption, *candidate);
  }
  int newcomers = 0;
  int ready = 0;
  for (Candidate& newcomer : pass.candidates) {
    if (newcomer.pod->created <= disruption.newest_pod) {
      continue;
    }
    ++newcomers;
    ready += newcomer.pod->ready ? 1 : 0;
    if (arrived_unchanged(pass, newcomer, disruption.expected)) {
      back_off_evictions(pass);
    }
  }
  if (newcomers > 0 && ready == newcomers && at_full_strength(pass)) {
    if (pass.record.backoff && pass.record.backoff->until <= pass.now) {
      pass.record.backoff.reset();
    }
    return false;
  }
  if (waits_until(pass, disruption.at + time_to_return)) {
    return true;
  }
  if (newcomers == 0) {
    back_off_evictions(pass);
  }
  return false;
}

void back_off_evictions(Pass& pass) {
  auto& backoff = pass.record.backoff;
  if (!backoff || backoff->until <= pass.now) {
    const int count = backoff ? one_more(backoff->count) : 1;
    backoff = {.until = pass.now + back_off(first_backoff, count), .count = count};
  }
}

}  // namespace snug::planning
