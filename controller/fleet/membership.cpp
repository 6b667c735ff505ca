#include "controller/fleet/membership.h"

#include <algorithm>

#include "cluster/cache/enrolled.h"
#include "cluster/cache/lookup.h"
#include "cluster/cache/policy_lookup.h"

namespace snug::fleet {
namespace {

using State = Membership::State;
using Step = Membership::Step;

/// Those that people wrote: for the workload, for what owns it, or for a ReplicaSet or a Job of its own.
std::vector<const Vpa*> peoples_vpas(const Cache& cache, const std::string& ns, const OwnerRef& workload) {
  std::vector<const Vpa*> found = cache.vpas_above(ns, workload);
  std::ranges::copy(cache.vpas_just_below(ns, workload), std::back_inserter(found));
  std::erase_if(found, [](const Vpa* each) { return each->enrolled.has_value(); });
  return found;
}

bool is_reserved(const Cache& cache, const std::string& ns) { return ns == "kube-system" || ns == cache.own_namespace; }

/// The VPA keeps its history, in case the workload is selected again.
Membership left_out(Membership membership, State state) {
  membership.state = state;
  if (membership.vpa != nullptr && membership.vpa->mode != UpdateMode::off) {
    membership.step = Step::turn_off;
  }
  return membership;
}

Membership taken_in(Membership membership, const Owner& workload, bool beside_upstream) {
  const Vpa* vpa = membership.vpa;
  // Upstream would act on the VPA by its own rules, and knows neither the limit rule nor the windows.
  membership.mode = beside_upstream ? UpdateMode::off : *membership.policy->creates_vpas;
  if (vpa == nullptr) {
    membership.step = Step::create;
  } else if (vpa->mode != vpa->enrolled->mode) {
    membership.state = State::set_by_hand;
    return membership;
  } else if (vpa->mode != membership.mode || vpa->enrolled->owner_uid != workload.uid) {
    membership.step = membership.mode == UpdateMode::off ? Step::turn_off : Step::update;
  }
  const bool as_asked = membership.mode == *membership.policy->creates_vpas;
  membership.state = membership.step != Step::none ? State::waiting
                     : as_asked                    ? State::enrolled
                                                   : State::beside_upstream;
  return membership;
}

}  // namespace

Membership membership_of(const Cache& cache, const std::string& ns, const Owner& workload,
                         const HasTakenOver& has_taken_over) {
  Membership membership{.policy = sizing_policy_for(cache, ns, workload.self)};
  if (!can_be_enrolled(workload.self) || workload.deleting) {
    return membership;
  }
  const Vpa* namesake = cache.vpas.find(enrolled_key(ns, workload.self));
  membership.vpa = namesake != nullptr && namesake->enrolled ? namesake : nullptr;

  if (const auto others = peoples_vpas(cache, ns, workload.self); !others.empty()) {
    membership = left_out(std::move(membership), State::own_vpa);
    const auto is_heir = [&](const Vpa* each) { return has_taken_over(*each, *membership.vpa); };
    if (membership.vpa != nullptr && std::ranges::any_of(others, is_heir)) {
      membership.step = Step::remove;
    }
    return membership;
  }
  if (!membership.policy || !membership.policy->creates_vpas) {
    return left_out(std::move(membership), State::not_asked);
  }
  if (is_reserved(cache, ns) && !names_namespace(*membership.policy, ns)) {
    return left_out(std::move(membership), State::reserved_namespace);
  }
  if (namesake != membership.vpa) {
    return left_out(std::move(membership), State::name_taken);
  }
  return taken_in(std::move(membership), workload, upstream_acts_in(cache, ns));
}

}  // namespace snug::fleet
