#include "updater/arbiter/arbiter.h"

#include <algorithm>

#include "updater/arbiter/ledger.h"
#include "updater/arbiter/pdbs.h"
#include "updater/records.h"

namespace snug::planning {
namespace {

/// A write whose reply was lost may have arrived, and takes a moment to show.
constexpr Duration time_to_show = 15s;

/// What one pod has been given so far.
struct Outcome {
  Remarks remarks;
  bool decided = false;
  bool record_stored = false;
};

class Arbiter {
 public:
  Arbiter(const View& view, const Budget& budget)
      : view_(view),
        record_(view.record),
        pdbs_(budget.pdbs, view.now),
        ledger_(view, budget, pdbs_),
        outcomes_(view.pods.size()) {}

  void consider(Proposal& proposal) {
    Outcome& outcome = outcomes_[proposal.pod - view_.pods.data()];
    const auto kind = proposal.action ? std::optional(proposal.action->kind) : std::nullopt;
    if (kind == Action::Kind::renew) {
      // It writes only the PDB, so it goes beside whatever the pod gets.
      renew(*proposal.action, outcome);
    } else if (!outcome.decided) {
      outcome.remarks.add(proposal);
      if (kind == Action::Kind::release) {
        release(*proposal.pod, *proposal.action, outcome);
      } else if (kind && ledger_.allows(proposal, outcome.remarks)) {
        grant(proposal, outcome);
      }
    }
    outcome.decided = outcome.decided || proposal.is_final;
  }

  Plan finish() && {
    Remarks all = view_.remarks;
    for (std::size_t i = 0; i < outcomes_.size(); ++i) {
      const PodView& pod = view_.pods[i];
      Remarks& remarks = outcomes_[i].remarks;
      remarks.add(pod.remarks);
      if (pod.has_news && !outcomes_[i].record_stored) {
        plan_.actions.push_back(action_on(pod, Action::Kind::note, Reason::state_recorded));
      }
      for (Hold& hold : remarks.holds) {
        plan_.holds.emplace_back(std::move(hold)).pod = pod.pod.key.name;
      }
      all.add({.look_again = remarks.look_again});
    }
    std::ranges::move(all.holds, std::back_inserter(plan_.holds));
    std::ranges::stable_partition(plan_.actions, &Action::urgent);
    plan_.look_again = all.look_again;
    plan_.disruptions_under_way = static_cast<int>(record_->disruptions.size());
    if (view_.vpa.record_problem.empty() && !view_.workload.vpa_deleted && record_.differs()) {
      plan_.record = std::move(record_.edit());
    }
    return std::move(plan_);
  }

 private:
  auto disruption_of(const Action& action) {
    return std::ranges::find(record_.edit().disruptions, action.uid, &Disruption::uid);
  }

  void take(Action& action, Outcome& outcome) {
    plan_.actions.push_back(std::move(action));
    outcome.decided = outcome.record_stored = true;
  }

  void grant(Proposal& proposal, Outcome& outcome) {
    ledger_.spend(proposal);
    if (proposal.action->disrupts) {
      start_disruption(proposal.pod->pod, *proposal.action);
    }
    take(*proposal.action, outcome);
  }

  void start_disruption(const Pod& pod, Action& action) {
    Disruption disruption{.pod = pod.key.name, .uid = pod.uid, .at = view_.now};
    if (action.kind == Action::Kind::evict) {
      disruption.eviction = true;
      disruption.newest_pod = view_.newest_pod;
      disruption.expected = action.to;
      pdbs_.count_eviction(pod);
      log_change(record_.edit(), {view_.now, pod.key.name, action.reason, true, action.from, action.to});
    } else {
      action.pdb_entry = pdbs_.reserve(pod, disruption);
      action.record.resize->pdb = disruption.pdb;
    }
    record_.edit().disruptions.push_back(std::move(disruption));
  }

  void renew(Action& action, Outcome& outcome) {
    action.pdb_entry = pdbs_.renew(*disruption_of(action), outcome.remarks);
    if (action.pdb_entry) {
      plan_.actions.push_back(std::move(action));
    }
  }

  /// The disruption stays on record until the PDB shows that its entry is gone.
  void release(const PodView& pod, Action& action, Outcome& outcome) {
    const auto restart = disruption_of(action);
    action.pdb_entry = pdbs_.release(*restart, outcome.remarks);
    if (action.pdb_entry) {
      take(action, outcome);
      return;
    }
    const auto& failures = pod.record.failures;
    const bool in_doubt = pdbs_.exists(restart->pdb) && failures && failures->last >= restart->at;
    if (!pdbs_.has_entry_of(*restart) && !pod.has_news &&
        !(in_doubt && outcome.remarks.waits(view_.now, restart->stamp + time_to_show))) {
      record_.edit().disruptions.erase(restart);
    }
  }

  const View& view_;
  Revised<WorkloadRecord> record_;
  Pdbs pdbs_;
  Ledger ledger_;
  std::vector<Outcome> outcomes_;
  Plan plan_;
};

}  // namespace

Plan arbitrate(const View& view, std::vector<Proposal> proposals, const Budget& budget) {
  Arbiter arbiter(view, budget);
  for (Proposal& proposal : proposals) {
    arbiter.consider(proposal);
  }
  return std::move(arbiter).finish();
}

}  // namespace snug::planning
