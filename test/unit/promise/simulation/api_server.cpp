#include <fmt/format.h>

#include <algorithm>

#include "model/sizes.h"
#include "test/unit/promise/simulation/cluster.h"

namespace snug::promise {
namespace {

using Status = Reply::Status;

constexpr Duration time_to_resize = 2s;

bool is_guaranteed(const Pod& pod) {
  return std::ranges::all_of(pod.containers,
                             [](const Container& each) { return each.resources.requests == each.resources.limits; });
}

template <Unit U>
bool passes(const Resources& size, const LimitRangeItem& item) {
  const std::optional<U> request = size.requests.of<U>();
  const std::optional<U> limit = size.limits.of<U>();
  const std::optional<std::int64_t> ratio = item.max_ratio_milli.of<U>();
  return request >= item.min.of<U>() && (!item.max.of<U>() || (limit && limit <= item.max.of<U>())) &&
         (!ratio || (limit && *limit * 1000 <= *request * *ratio));
}

bool is_valid(const Pod& pod, const std::vector<LimitRangeItem>& limit_ranges) {
  const auto within = [&](const Resources& size, bool whole_pod) {
    return std::ranges::all_of(limit_ranges, [&](const LimitRangeItem& item) {
      return item.whole_pod != whole_pod || (passes<Millicores>(size, item) && passes<Bytes>(size, item));
    });
  };
  Resources total;
  for (const Container& container : pod.containers) {
    const auto& [requests, limits] = container.resources;
    if ((limits.cpu && requests.cpu > limits.cpu) || (limits.memory && requests.memory > limits.memory) ||
        !within(container.resources, false)) {
      return false;
    }
    total = sum(total, container.resources);
  }
  return within(total, true);
}

/// A container that has just been killed may be killed again at any moment, whatever its probe says.
bool is_down_anyway(const Replica& replica, Time now) {
  return !replica.serves() || std::ranges::any_of(replica.pod.containers, [&](const Container& each) {
    const auto& last = each.status.last_termination;
    return last && last->oom_killed && now < *each.status.running_since + 2min;
  });
}

}  // namespace

Pod& Cluster::edit(Replica& replica) {
  replica.pod.resource_version = std::to_string(++version);
  return replica.pod;
}

Resources Cluster::template_size_of(const Replica& replica, std::size_t container) const {
  return template_size(scenario, *replica.set->release, container);
}

/// During a resize a quota counts the larger of both sizes.
Resources Cluster::charge_of(const Replica& replica, Sized sized) const {
  Resources charge;
  for (std::size_t i = 0; i < replica.pod.containers.size(); ++i) {
    const Container& container = replica.pod.containers[i];
    const Resources has = highest(container.resources, container.status.in_force.value_or(Resources{}));
    const Resources original = template_size_of(replica, i);
    Resources size = sized == Sized::as_it_is ? has : original;
    if (sized >= Sized::with_kill_raises && killed_at[i] > 0_B) {
      size.limits.memory = std::max(size.limits.memory, std::min(has.limits.memory, {called_for(killed_at[i])}));
      size.requests.memory = is_guaranteed(replica.pod) ? size.limits.memory : size.requests.memory;
    }
    charge = sum(charge, size);
  }
  if (sized == Sized::with_past_growth) {
    const Resources grown = charge_of(replica, Sized::as_it_is);
    const Resources own = pod_template_size(scenario, *replica.set->release);
    const Resources newest = pod_template_size(scenario, scenario.releases[released_ - 1]);
    charge = highest(charge, lowest(grown, above(newest, own)));
  }
  return charge;
}

Resources Cluster::quota_used(Sized sized) const {
  Resources used;
  for (int i = 0; scenario.neighbour && i < scenario.neighbour->replicas + (neighbour_surges_ ? 1 : 0); ++i) {
    used = sum(used, scenario.neighbour->pod);
  }
  for (const Replica& replica : replicas) {
    used = replica.finished() ? used : sum(used, charge_of(replica, sized));
  }
  return used;
}

/// Only what grows is checked.
bool Cluster::fits_quota(const Resources& more, Sized sized) const {
  bool fits = true;
  const auto check = [&]<Unit U>(std::optional<U> most, std::optional<U> used, std::optional<U> added) {
    fits = fits && (!most || added <= U{} || used.value_or(U{}) + *added <= *most);
  };
  if (scenario.quota) {
    const Resources used = quota_used(sized);
    for_each_value(check, *scenario.quota, used, more);
  }
  return fits;
}

void Cluster::refuse(const Replica* replica) {
  using Cause = Harm::Cause;
  const auto fits = [&](Sized sized) {
    return fits_quota(replica == nullptr ? scenario.neighbour->pod : charge_of(*replica, sized), sized);
  };
  Cause cause = Cause::size;
  const bool leaving = std::ranges::any_of(replicas, [](const Replica& each) { return each.pod.deleting; });
  // With the others as they are, the pod would not fit at its template's size either.
  const bool full = replica == nullptr || !fits_quota(charge_of(*replica, Sized::as_template), Sized::as_it_is);
  if (leaving && full) {
    cause = Cause::turnover;
  } else if (!fits(Sized::as_template)) {
    cause = Cause::need;
  } else if (!fits(Sized::with_kill_raises)) {
    cause = Cause::kill_raise;
  } else if (!fits(Sized::with_past_growth) || (scenario.hpa && scenario.hpa->since > day_one)) {
    cause = Cause::past_growth;
  }
  if (cause == Cause::past_growth && replica != nullptr) {
    tally.kept_out_for_long |= now >= refused_for_growth_since_.emplace(refused_for_growth_since_.value_or(now)) + 1h;
  }
  hurt({Harm::Kind::refused, now, now, cause});
}

bool Cluster::admits(Replica& replica) {
  const Pod& pod = replica.pod;
  bool was_guaranteed = true;
  for (std::size_t i = 0; i < pod.containers.size(); ++i) {
    const Resources size = template_size_of(replica, i);
    was_guaranteed = was_guaranteed && size.requests == size.limits;
    if (on_size) {
      on_size(replica, i, nullptr, pod.containers[i].resources);
    }
  }
  if (is_guaranteed(pod) != was_guaranteed) {
    breach("the QoS class changes");
  }
  if (!is_valid(pod, scenario.limit_ranges)) {
    tell([&] { return pod.key.name + " is refused as invalid"; });
    hurt({Harm::Kind::refused, now, now, Harm::Cause::size});
    return false;
  }
  if (!policy_allows(pod)) {
    tell([&] { return pod.key.name + " is refused by the policy"; });
    refuse_by_policy();
    return false;
  }
  if (!fits_quota(charge_of(replica, Sized::as_it_is), Sized::as_it_is)) {
    tell([&] { return pod.key.name + " is refused by the quota"; });
    refuse(&replica);
    failed_create = {now, "exceeded quota: compute"};
    refused_by_policy_since_.reset();
    return false;
  }
  refused_by_policy_since_.reset();
  refused_for_growth_since_.reset();
  unreplaced_ = std::max(unreplaced_ - 1, 0);
  return true;
}

bool Cluster::policy_allows(const Pod& pod) const {
  const std::optional<Policy>& policy = scenario.policy;
  return !policy || now < policy->since ||
         std::ranges::all_of(
             pod.containers,
             [&](const Container& each) {
               const Bytes request = *each.resources.requests.memory;
               return request <= policy->most_request.value_or(request) &&
                      (!policy->most_ratio || each.resources.limits.memory <= request * *policy->most_ratio);
             });
}

/// The controller tries again after as long as it has been failing.
void Cluster::refuse_by_policy() {
  constexpr Duration time_to_learn = 2min;
  const Time since = refused_by_policy_since_.emplace(refused_by_policy_since_.value_or(now));
  const Replica next{.pod = {.containers = std::vector<Container>(scenario.programs.size())}, .set = &sets_.back()};
  const bool template_fits = fits_quota(charge_of(next, Sized::as_template), Sized::as_it_is);
  hurt({Harm::Kind::refused, now, now,
        now < since + time_to_learn || !template_fits ? Harm::Cause::first_try : Harm::Cause::size});
  if (unreplaced_ > 1) {
    breach("more than one evicted pod waits for a policy");
  }
  if (!template_fits) {
    refused_by_policy_since_.reset();
  }
  failed_create = {now, "denied by the policy"};
  ++version;
  retry_at_ = now + (template_fits ? std::clamp<Duration>(now - since, 20s, 1000s) : 1000s);
  due(retry_at_);
}

Reply Cluster::serve(const Call& call) {
  if (call.kind == Call::Kind::update_pdb) {
    const PdbEntry& entry = call.pdb_entry;
    if (entry.resource_version != pdb->resource_version) {
      return {.status = Status::conflict};
    }
    pdb->resource_version = std::to_string(++version);
    pdb->disruptions_allowed = entry.disruptions_allowed;
    pdb->disrupted_pods.erase(call.pod.name);
    if (entry.stamp) {
      pdb->disrupted_pods[call.pod.name] = *entry.stamp;
    }
    return {};
  }
  const auto replica = std::ranges::find_if(replicas, [&](const Replica& each) { return each.pod.uid == call.uid; });
  if (replica == replicas.end()) {
    return {.status = Status::not_found};
  }
  if (call.kind == Call::Kind::evict) {
    return serve_eviction(*replica);
  }
  if (call.resource_version != replica->pod.resource_version) {
    return {.status = Status::conflict};
  }
  if (call.kind == Call::Kind::resize) {
    return serve_resize(call, *replica);
  }
  edit(*replica).record = call.record;
  return {.pod = &replica->pod};
}

Reply Cluster::serve_resize(const Call& call, Replica& replica) {
  const Pod& pod = replica.pod;
  dry_run_ = replica;
  Pod& resized = dry_run_.pod;
  bool restarts = false;
  for (Container& container : resized.containers) {
    const Resources had = container.status.in_force.value_or(container.resources);
    container.resources = overlaid(container.resources, size_of(call.sizes, container.name));
    for (const Resource resource : {Resource::cpu, Resource::memory}) {
      restarts = restarts || (of(container.restarts_on_resize, resource) &&
                              part_of(had, resource) != part_of(container.resources, resource));
    }
  }
  if (is_guaranteed(resized) != is_guaranteed(pod)) {
    breach("the QoS class changes");
    return {.status = Status::invalid, .message = "Pod QOS Class may not change as a result of resizing"};
  }
  Resources growth = charge_of(dry_run_, Sized::as_it_is);
  const Resources charged = charge_of(replica, Sized::as_it_is);
  for_each_value([](auto& more, const auto& had) { more = more && had ? *more - *had : more; }, growth, charged);
  if (!is_valid(resized, scenario.limit_ranges) || !fits_quota(growth, Sized::as_it_is)) {
    tell([&] { return fmt::format("{} may not have {}", pod.key.name, to_string(sizes_of(resized))); });
    return {.status = Status::forbidden, .message = "exceeded quota, or outside the LimitRange"};
  }
  if (call.dry_run) {
    return {.pod = &resized};
  }
  tell([&] { return fmt::format("{} is resized to {}", pod.key.name, to_string(sizes_of(resized))); });
  for (std::size_t i = 0; i < pod.containers.size(); ++i) {
    const Container& container = pod.containers[i];
    on_size(replica, i, pod.node.empty() ? nullptr : &resources_in_force(container), resized.containers[i].resources);
    replica.pod.containers[i].resources = resized.containers[i].resources;
  }
  if (restarts && !pod.node.empty()) {
    disrupt(replica);
    replica.going_down = true;
  }
  ++edit(replica).generation;
  ++tally.resizes;
  replica.resize_due = now + time_to_resize;
  due(*replica.resize_due);
  charge_nodes();
  return {.pod = &pod};
}

Reply Cluster::serve_eviction(Replica& replica) {
  const Pod& pod = replica.pod;
  if (!replica.live()) {
    return {};
  }
  const bool exempt = !pdb || pod.phase == Phase::pending ||
                      (!pod.ready && pdb->desired_healthy > 0 && pdb->current_healthy >= pdb->desired_healthy);
  if (!exempt) {
    if (pdb->disruptions_allowed <= 0) {
      return {.status = Status::throttled, .message = "it would violate the pod's disruption budget"};
    }
    --pdb->disruptions_allowed;
    pdb->disrupted_pods[pod.key.name] = now;
    pdb->resource_version = std::to_string(++version);
  }
  tell([&] { return pod.key.name + " is evicted"; });
  if (scenario.mode != UpdateMode::recreate && scenario.mode != UpdateMode::in_place_or_recreate) {
    breach("a pod is evicted in a mode that allows none");
  }
  ++tally.evictions;
  ++unreplaced_;
  replica.evicted = true;
  disrupt(replica);
  remove(replica);
  due(now + 1s);
  return {};
}

/// By the pods that really serve, which the PDB's status does not tell during a resize.
void Cluster::disrupt(const Replica& replica) {
  if (pdb && !is_down_anyway(replica, now)) {
    ++tally.disruptions_under_pdb;
    if (std::ranges::count_if(replicas, &Replica::serves) <= *owner.replicas - *scenario.max_unavailable) {
      breach("the PDB is exceeded");
    }
  }
}

}  // namespace snug::promise
