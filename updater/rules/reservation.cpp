#include <algorithm>

#include "updater/rules/rules.h"

/// A restarting resize holds its entry in the PDB's `disruptedPods` until the pod is back.
namespace snug::planning {
namespace {

/// The disruption controller drops an entry after 120 s.
constexpr Duration renew_after = 40s;
/// From then on, a pod that is still not Ready is left to the PDB, which counts it as down anyway.
constexpr Duration time_to_be_ready = 10min;
constexpr Duration longest_reservation = 1h;
/// A write whose reply was lost may have arrived, and takes a moment to show.
constexpr Duration time_to_show = 15s;

/// Ready stays True while the container is down, so only a higher restart count shows that it has been.
bool is_over(Pass& pass, const Disruption& disruption, const Candidate& candidate) {
  const Pod& pod = *candidate.pod;
  const auto& resize = candidate.record.resize;
  if (!waits_until(pass, disruption.at + longest_reservation)) {
    return true;
  }
  if (candidate.taken || (resize && resize->phase == Resize::Phase::sent)) {
    return false;
  }
  const bool was_sent = resize && resize->sent >= disruption.at;
  if (!pod.ready && (was_sent || is_busy(pass, candidate))) {
    return !waits_until(pass, std::max(disruption.at, pod.ready_changed) + time_to_be_ready);
  }
  if (is_busy(pass, candidate)) {
    return false;
  }
  const bool restart_to_come =
      was_sent && resize->phase == Resize::Phase::applied && resize->restarts && !resize->restart_counts.empty() &&
      std::ranges::none_of(pod.containers, [&](const Container& each) { return restarted_since(*resize, each); });
  return !restart_to_come || !waits_until(pass, resize->changed + pass.settings.acknowledge_timeout);
}

const Pdb* find_pdb(const Pass& pass, const std::string& name) {
  const auto pdb = std::ranges::find_if(pass.budget.pdbs, [&](const Pdb* each) { return each->key.name == name; });
  return pdb == pass.budget.pdbs.end() ? nullptr : *pdb;
}

/// False if another action of this plan writes the PDB, in which case this one is left to the next.
bool claim(Pass& pass, const Pdb& pdb) {
  if (std::ranges::count(pass.written_pdbs, &pdb) > 0) {
    look_again(pass, pass.now + 1s);
    return false;
  }
  pass.written_pdbs.push_back(&pdb);
  return true;
}

/// An entry that lapsed, say while snug was down, is made again.
void renew(Pass& pass, Disruption& disruption, const Pod& pod, const Pdb& pdb, const Time* entry) {
  if ((entry != nullptr && waits_until(pass, *entry + renew_after)) || !claim(pass, pdb)) {
    return;
  }
  disruption.previous_stamp = entry != nullptr ? *entry : disruption.stamp;
  disruption.stamp = pass.now;
  const int allowed = std::max(pdb.disruptions_allowed - (entry == nullptr ? 1 : 0), 0);
  pass.plan.actions.push_back({.kind = Action::Kind::renew,
                               .pod = pod.key,
                               .uid = pod.uid,
                               .reason = Reason::restart_under_way,
                               .pdb_entry = PdbEntry{pdb.key, pdb.resource_version, allowed, pass.now}});
}

/// The disruption controller works out `disruptionsAllowed` again once the entry is gone.
void release(Pass& pass, Candidate& candidate, const Pdb& pdb) {
  if (!candidate.taken && claim(pass, pdb)) {
    act(pass, candidate, Action::Kind::release, Reason::restart_over).pdb_entry =
        PdbEntry{pdb.key, pdb.resource_version, pdb.disruptions_allowed};
  }
}

}  // namespace

bool keep_reservation(Pass& pass, Disruption& disruption, Candidate* candidate) {
  // The disruption controller itself removes the entry of a pod that is going.
  if (candidate == nullptr) {
    return false;
  }
  const Pdb* pdb = find_pdb(pass, disruption.pdb);
  const Time* entry = pdb != nullptr ? find_in(pdb->disrupted_pods, disruption.pod) : nullptr;
  const bool own = entry != nullptr && (*entry == disruption.stamp || *entry == disruption.previous_stamp);
  if (!is_over(pass, disruption, *candidate)) {
    if (own || (pdb != nullptr && entry == nullptr)) {
      renew(pass, disruption, *candidate->pod, *pdb, entry);
    }
    return true;
  }
  if (own) {
    release(pass, *candidate, *pdb);
    return true;
  }
  const auto& failures = candidate->record.failures;
  const bool in_doubt = pdb != nullptr && failures && failures->last >= disruption.at;
  return candidate->noted || (in_doubt && waits_until(pass, disruption.stamp + time_to_show));
}

}  // namespace snug::planning
