#include <fmt/format.h>

#include <algorithm>

#include "updater/rules/rules.h"

/// What every disruption needs, whether it is a restart or an eviction.
namespace snug::planning {
namespace {

/// A Deployment's revisions are spread over ReplicaSets. An operator's several StatefulSets each have their own.
std::optional<OwnerRef> revised_by(const Member& member) {
  const auto& owner = member.pod->owner;
  if (!owner || owner->kind != "ReplicaSet") {
    return owner;
  }
  return member.owners.empty() ? std::nullopt : member.owners.front()->owner;
}

void find_rollouts(Pass& pass) {
  using Revision = std::pair<std::string_view, std::string_view>;
  std::map<std::optional<OwnerRef>, std::pair<Revision, bool>> revisions;
  for (const Candidate& candidate : pass.candidates) {
    const Pod& pod = *candidate.pod;
    const Revision revision{revision_of(pod), pod.owner ? std::string_view(pod.owner->name) : ""};
    auto& seen = revisions.try_emplace(revised_by(*candidate.member), revision, false).first->second;
    seen.second = seen.second || seen.first != revision;
  }
  for (const Candidate& candidate : pass.candidates) {
    group_of(pass, candidate).rolling_out = revisions.at(revised_by(*candidate.member)).second;
  }
}

bool is_disrupted(const Pass& pass, const Pod& pod) {
  return std::ranges::find(pass.record.disruptions, pod.uid, &Disruption::uid) != pass.record.disruptions.end();
}

bool selects(const Pdb& pdb, const Pod& pod) { return pdb.selector && matches(*pdb.selector, pod.labels); }

std::optional<Hold> is_protected(const Candidate& candidate) {
  const Pod& pod = *candidate.pod;
  if (pod.owner && pod.owner->group == "batch" && pod.owner->kind == "Job") {
    return held(Reason::running_job);
  }
  return pod.do_not_disrupt ? std::optional(held(Reason::do_not_disrupt)) : std::nullopt;
}

/// Disrupting a pod that is not Ready takes no capacity away, so there only snug's own disruptions count.
std::optional<Hold> too_few_replicas(Pass& pass, const Candidate& candidate) {
  const Group& group = group_of(pass, candidate);
  const int least = pass.vpa.min_replicas.value_or(pass.settings.min_replicas);
  if (group.live < least) {
    return held(Reason::min_replicas, fmt::format("{} of the {} replicas that a disruption needs", group.live, least));
  }
  const int down = std::max(group.wanted - (candidate.pod->ready ? group.ready : group.running), group.disrupted);
  const bool not_started = candidate.pod->phase == Phase::pending;
  if ((not_started ? group.disrupted : down) >= std::max(tolerance_of(pass, group), 1)) {
    return held(Reason::eviction_tolerance, fmt::format("{} of {} replicas are down", down, group.wanted));
  }
  return std::nullopt;
}

std::optional<Hold> pdb_forbids(Pass& pass, const Pod& pod) {
  const Pdb* pdb = pdb_of(pass, pod);
  if (pdb == nullptr) {
    return std::nullopt;
  }
  const std::string name = "PDB " + pdb->key.name;
  if (std::ranges::count_if(pass.budget.pdbs, [&](const Pdb* each) { return selects(*each, pod); }) > 1) {
    return held(Reason::pdb_overlap, name + " and another select the pod");
  }
  if (pdb->sync_failed) {
    return held(Reason::pdb_sync_failed, name);
  }
  if (!pdb->status_current) {
    return held(Reason::pdb_stale, name);
  }
  // As for the Eviction API, a pod that is not Ready is free while the others meet the budget.
  const int spent = pass.evictions_by_pdb[pdb->key.name];
  const bool free = !pod.ready && pdb->desired_healthy > 0 && pdb->current_healthy - spent >= pdb->desired_healthy;
  if ((!free && pdb->disruptions_allowed <= spent) || pdb->disrupted_pods.contains(pod.key.name) ||
      std::ranges::count(pass.written_pdbs, pdb) > 0) {
    return held(Reason::pdb_exhausted, name);
  }
  return std::nullopt;
}

}  // namespace

void count_groups(Pass& pass) {
  // An evicted pod's group is unknown once it is gone, so it counts against each.
  const auto replacing = static_cast<int>(std::ranges::count_if(pass.record.disruptions, [&](const Disruption& each) {
    return std::ranges::none_of(pass.candidates, [&](const Candidate& other) { return other.pod->uid == each.uid; });
  }));
  for (const Candidate& candidate : pass.candidates) {
    const Pod& pod = *candidate.pod;
    const auto& owners = candidate.member->owners;
    Group& group = pass.groups.try_emplace(pod.owner, Group{.disrupted = replacing}).first->second;
    const bool disrupted = is_disrupted(pass, pod);
    ++group.live;
    group.wanted = (owners.empty() ? std::nullopt : owners.front()->replicas).value_or(group.live);
    group.running += !disrupted && pod.phase == Phase::running ? 1 : 0;
    group.ready += !disrupted && pod.ready ? 1 : 0;
    group.disrupted += disrupted ? 1 : 0;
    group.soaking += lowered_limit_soaks(pass, candidate) ? 1 : 0;
  }
  find_rollouts(pass);
}

int tolerance_of(const Pass& pass, const Group& group) {
  return static_cast<int>(group.wanted * pass.settings.eviction_tolerance);
}

const Pdb* pdb_of(const Pass& pass, const Pod& pod) {
  const auto pdb = std::ranges::find_if(pass.budget.pdbs, [&](const Pdb* each) { return selects(*each, pod); });
  return pdb == pass.budget.pdbs.end() ? nullptr : *pdb;
}

std::optional<Hold> may_not_disrupt(Pass& pass, const Candidate& candidate) {
  std::optional<Hold> why = is_protected(candidate);
  why = why ? why : may_not_shrink(pass, candidate);
  why = why ? why : too_few_replicas(pass, candidate);
  why = why ? why : pdb_forbids(pass, *candidate.pod);
  if (!why && pass.allowance.disruptions <= 0) {
    look_again(pass, pass.now + 3s);
    return held(Reason::rate_limited);
  }
  return why;
}

void count_disruption(Pass& pass, const Candidate& candidate, Action& action, Disruption disruption) {
  const Pod& pod = *candidate.pod;
  Group& group = group_of(pass, candidate);
  group.running -= pod.phase == Phase::running ? 1 : 0;
  group.ready -= pod.ready ? 1 : 0;
  ++group.disrupted;
  --pass.allowance.disruptions;
  action.disrupts = true;
  disruption.pod = pod.key.name;
  disruption.uid = pod.uid;
  disruption.at = pass.now;
  pass.record.disruptions.push_back(std::move(disruption));
}

}  // namespace snug::planning
