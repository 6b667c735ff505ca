#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/constraints.h"
#include "model/pod.h"
#include "model/workload_record.h"
#include "updater/remarks.h"

namespace snug::planning {

/// The namespace's PDBs, and what one plan has taken of them. Kubernetes applies no PDB to a resize, so for one that
/// restarts, snug spends the budget as the API server does for an eviction.
class Pdbs {
 public:
  Pdbs(std::span<const Pdb* const> all, Time now) : all_(all), now_(now) {}

  std::optional<Cut> forbid(const Pod& pod) const;
  void count_eviction(const Pod& pod);

  /// Each gives the write that it takes, if any.
  std::optional<PdbEntry> reserve(const Pod& pod, Disruption& restart);
  std::optional<PdbEntry> renew(Disruption& restart, Remarks& remarks);
  std::optional<PdbEntry> release(const Disruption& restart, Remarks& remarks);

  bool exists(const std::string& name) const { return named(name) != nullptr; }
  bool has_entry_of(const Disruption& restart) const;

 private:
  const Pdb* named(const std::string& name) const;
  const Pdb* selecting(const Pod& pod) const;
  bool claim_write(const Pdb& pdb, Remarks& remarks);

  std::span<const Pdb* const> all_;
  Time now_;
  std::vector<const Pdb*> evicted_;  ///< Once for each eviction.
  std::vector<const Pdb*> written_;  ///< A second write in one plan would only conflict.
};

}  // namespace snug::planning
