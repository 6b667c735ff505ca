#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "controller/fleet/membership.h"
#include "controller/fleet/policy_status.h"
#include "controller/loops/context.h"

namespace snug::fleet {

/// Keeps the VPAs that the policies ask for, and each policy's status. It sends one request at a time, so that it gets
/// only what the roles leave of the rate limit, and so never creates VPAs faster than they are taken in.
class Enrolment {
 public:
  Enrolment(const Context& context, std::string recommender, HasTakenOver has_taken_over);

 private:
  /// A workload with a step to take.
  struct Due {
    Membership::Step step{};
    Instant from;
    std::string failure;
  };

  Task<> run();
  Task<> survey();
  void take_stock(const std::string& ns, const Owner& workload, ByName<Tally>& tallies, std::map<Key, Due>& due) const;
  Task<> publish();
  Task<> take_steps();
  Task<> take_step(Key workload);
  bool reports_on(const SizingPolicy& policy) const;
  void declare_gauges();

  const Context& context_;
  std::string recommender_;
  HasTakenOver has_taken_over_;
  Counter writes_;
  Instant next_survey_;
  std::map<Key, Due> due_;  ///< By `owner_key`.
  ByName<Tally> tallies_;   ///< By policy.
  /// By the policy's UID: the generation and the tally of the status that this replica last wrote.
  ByName<std::pair<std::int64_t, Tally>> published_;
};

}  // namespace snug::fleet
