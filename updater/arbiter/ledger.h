#pragma once

#include <set>
#include <vector>

#include "updater/arbiter/pdbs.h"
#include "updater/rules/proposal.h"

namespace snug::planning {

/// What is left of the budget as one plan's actions are granted.
class Ledger {
 public:
  Ledger(const View& view, const Budget& budget, const Pdbs& pdbs);

  /// If not, `remarks` says why.
  bool allows(const Proposal& proposal, Remarks& remarks) const;
  void spend(const Proposal& proposal);

 private:
  std::optional<Cut> turn_taken(const Proposal& proposal) const;
  std::optional<Cut> no_disruption_left(const Proposal& proposal) const;
  bool rate_allows(const Action& action, Remarks& remarks) const;

  const View& view_;
  const Budget& budget_;
  const Pdbs& pdbs_;
  Allowance allowance_;
  std::vector<Group> groups_;
  std::set<const Node*> filled_nodes_;
  int evictions_;  ///< Under way. Their replacements will take room too, on nodes that snug cannot know.
  bool canary_chosen_ = false;
  bool limit_returning_;
  bool rescuing_;
};

}  // namespace snug::planning
