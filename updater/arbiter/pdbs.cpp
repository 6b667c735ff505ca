#include "updater/arbiter/pdbs.h"

#include <algorithm>

namespace snug::planning {
namespace {

/// The disruption controller drops an entry after 120 s.
constexpr Duration renew_after = std::chrono::seconds(40);

bool selects(const Pdb& pdb, const Pod& pod) { return pdb.selector && matches(*pdb.selector, pod.labels); }

}  // namespace

std::optional<Cut> Pdbs::forbid(const Pod& pod) const {
  const Pdb* pdb = selecting(pod);
  if (pdb == nullptr) {
    return std::nullopt;
  }
  const std::string name = "PDB " + pdb->key.name;
  if (std::ranges::count_if(all_, [&](const Pdb* each) { return selects(*each, pod); }) > 1) {
    return Cut{.reason = Reason::pdb_overlap, .detail = name + " and another select the pod"};
  }
  // As for the Eviction API, a pod that is not Ready is exempt while the others meet the budget, or under
  // `AlwaysAllow` whatever the status says.
  const bool always_allowed = !pod.ready && pdb->always_allows_unready;
  if (!always_allowed && (pdb->sync_failed || !pdb->status_current)) {
    return Cut{.reason = pdb->sync_failed ? Reason::pdb_sync_failed : Reason::pdb_stale, .detail = name};
  }
  const auto spent = std::ranges::count(evicted_, pdb);
  const bool exempt = always_allowed ||
                      (!pod.ready && pdb->desired_healthy > 0 && pdb->current_healthy - spent >= pdb->desired_healthy);
  if ((!exempt && pdb->disruptions_allowed <= spent) || pdb->disrupted_pods.contains(pod.key.name) ||
      std::ranges::count(written_, pdb) > 0) {
    return Cut{.reason = Reason::pdb_exhausted, .detail = name};
  }
  return std::nullopt;
}

void Pdbs::count_eviction(const Pod& pod) { evicted_.push_back(selecting(pod)); }

std::optional<PdbEntry> Pdbs::reserve(const Pod& pod, Disruption& restart) {
  const Pdb* pdb = selecting(pod);
  if (pdb == nullptr) {
    return std::nullopt;
  }
  restart.pdb = pdb->key.name;
  restart.stamp = restart.previous_stamp = now_;
  written_.push_back(pdb);
  return PdbEntry{pdb->key, pdb->resource_version, std::max(pdb->disruptions_allowed - 1, 0), now_};
}

/// An entry that lapsed, say while snug was down, is made again.
std::optional<PdbEntry> Pdbs::renew(Disruption& restart, Remarks& remarks) {
  const Pdb* pdb = named(restart.pdb);
  const Time* entry = pdb != nullptr ? find_in(pdb->disrupted_pods, restart.pod) : nullptr;
  if (pdb == nullptr || (entry != nullptr && (!has_entry_of(restart) || remarks.waits(now_, *entry + renew_after))) ||
      !claim_write(*pdb, remarks)) {
    return std::nullopt;
  }
  restart.previous_stamp = entry != nullptr ? *entry : restart.stamp;
  restart.stamp = now_;
  const int allowed = std::max(pdb->disruptions_allowed - (entry == nullptr ? 1 : 0), 0);
  return PdbEntry{pdb->key, pdb->resource_version, allowed, now_};
}

/// The disruption controller works out `disruptionsAllowed` again once the entry is gone.
std::optional<PdbEntry> Pdbs::release(const Disruption& restart, Remarks& remarks) {
  const Pdb* pdb = named(restart.pdb);
  if (!has_entry_of(restart) || !claim_write(*pdb, remarks)) {
    return std::nullopt;
  }
  return PdbEntry{pdb->key, pdb->resource_version, pdb->disruptions_allowed};
}

bool Pdbs::has_entry_of(const Disruption& restart) const {
  const Pdb* pdb = named(restart.pdb);
  const Time* entry = pdb != nullptr ? find_in(pdb->disrupted_pods, restart.pod) : nullptr;
  return entry != nullptr && (*entry == restart.stamp || *entry == restart.previous_stamp);
}

const Pdb* Pdbs::named(const std::string& name) const {
  const auto pdb = std::ranges::find_if(all_, [&](const Pdb* each) { return each->key.name == name; });
  return pdb == all_.end() ? nullptr : *pdb;
}

const Pdb* Pdbs::selecting(const Pod& pod) const {
  const auto pdb = std::ranges::find_if(all_, [&](const Pdb* each) { return selects(*each, pod); });
  return pdb == all_.end() ? nullptr : *pdb;
}

bool Pdbs::claim_write(const Pdb& pdb, Remarks& remarks) {
  if (std::ranges::count(written_, &pdb) > 0) {
    remarks.look_again_at(now_ + std::chrono::seconds(1));
    return false;
  }
  written_.push_back(&pdb);
  return true;
}

}  // namespace snug::planning
