#include <algorithm>

#include "model/fit/quota.h"
#include "model/left_alone.h"
#include "model/sizes.h"
#include "test/unit/model/fit_cases.h"
#include "test/unit/model/fitting.h"

namespace snug::test {
namespace {

/// A random case, fitted as a new pod or in place.
struct Trial {
  Trial(std::uint32_t seed, bool in_place) : given(random_fit_case(seed)), running(in_place) {
    before = running ? given.running : as_arrived(given.origin, given.around.limit_ranges);
    // The agent is injected after the webhook, but is foreseen here.
    for (Container& container : before.containers) {
      container.unobserved = container.name == "agent";
    }
    around = running ? with_pod(given.around, before) : given.around;
    fit = fit_of(before);
    after = with_sizes(before, fit.sizes);
  }

  Fit fit_of(const Pod& pod) const { return running ? resize(pod) : Scene(pod, given.vpa, around, case_time).create(); }
  Fit resize(const Pod& pod) const {
    const Pod live = started(pod);
    return Scene(live, given.vpa, with_pod(given.around, live), case_time).resize(given.use);
  }
  std::optional<Cut> refusal_of(const Pod& pod) const {
    return Scene(before, given.vpa, around, case_time).refusal_of(sizes_of(pod));
  }

  template <Unit U>
  LimitRule rule() const {
    return settings_for(given.vpa, {}).limit_rules.of<U>();
  }
  template <Unit U>
  bool under_hpa() const {
    return !around.hpas.empty() && around.hpas[0].utilisation.at("").of<U>();
  }
  const Resources& origin_of(const Container& container) const { return before.record.original.at(container.name); }
  /// Whether anything but the target speaks for the container's size.
  bool held_up(const Container& container) const {
    return is_young(given.vpa, container.name) || given.vpa.record.troubles.contains(container.name) ||
           given.vpa.record.raised.contains(container.name);
  }
  /// Whether the LimitRanges and quotas would take every replica as it was.
  bool was_admissible() const {
    const auto room_for_all = [&](const Quota& quota) {
      Resources all = quota.used;
      for (int i = running ? around.replicas : 0; i < around.replicas; ++i) {
        all = sum(all, charge_of(before));
      }
      return !exceeds(all, quota.hard);
    };
    return !refusal_of(before) && std::ranges::all_of(around.quotas, room_for_all);
  }
  bool guaranteed() const {
    Pod seen = before;
    std::erase_if(seen.containers, [&](const Container& each) { return each.unobserved && !running; });
    return qos_of(seen) == Qos::guaranteed;
  }

  bool changed() const { return fit.sizes != sizes_of(before); }
  bool cut_for(std::initializer_list<Reason> reasons) const {
    return std::ranges::find_first_of(fit.cuts, reasons, {}, &Cut::reason) != fit.cuts.end();
  }

  /// Calls `check(container as it was, its new size, unit)`.
  void for_each_value(const auto& check) const {
    for (const Container& container : before.containers) {
      CAPTURE(container.name, container.resources, fit.sizes.at(container.name));
      for_each_resource([&](auto unit) { check(container, fit.sizes.at(container.name), unit); });
    }
  }

  FitCase given;
  bool running;
  Around around;
  Pod before;
  Fit fit;
  Pod after;
};

void leaves_alone(const Trial& trial) {
  trial.for_each_value([&]<Unit U>(const Container& was, const Resources& size, U) {
    const ContainerPolicy& policy = policy_for(trial.given.vpa, was.name);
    const bool sidecar = was.name == "proxy" || was.name == "agent";
    const bool alone = was.kind == ContainerKind::init || was.skipped || policy.off || !policy.controlled.of<U>() ||
                       (sidecar && policy.container != was.name) || (was.unobserved && !trial.running);
    REQUIRE((!alone || size.requests.of<U>() == was.resources.requests.of<U>()));
    REQUIRE((!(alone || policy.requests_only) || size.limits.of<U>() == was.resources.limits.of<U>()));
  });
}

void follows_the_policy(const Trial& trial) {
  trial.for_each_value([&]<Unit U>(const Container& was, const Resources& size, U) {
    const ContainerPolicy& policy = policy_for(trial.given.vpa, was.name);
    const std::optional<U> request = size.requests.of<U>();
    if (request == was.resources.requests.of<U>() || trial.under_hpa<U>()) {
      return;
    }
    if (request > policy.max_allowed.of<U>().value_or(U::max())) {
      const bool returns = trial.guaranteed() && request <= trial.origin_of(was).limits.of<U>();
      REQUIRE((request < was.resources.requests.of<U>() || returns || trial.cut_for({Reason::limit_range})));
    }
    if (request < policy.min_allowed.of<U>()) {
      REQUIRE(trial.cut_for({Reason::limit_range, Reason::quota, Reason::node_size, Reason::pod_resources,
                             Reason::requests_only, Reason::qos_class}));
    }
    const Resources& original = trial.origin_of(was);
    if (trial.rule<U>() == LimitRule::proportional && trial.fit.cuts.empty() && !policy.requests_only &&
        original.limits.of<U>() && !was.runtime.jvm && !trial.held_up(was)) {
      REQUIRE(size.limits.of<U>() == std::max(*request, scale_down(*request, original.limits.of<U>()->count(),
                                                                   original.requests.of<U>()->count())));
    }
  });
}

void can_be_created(const Trial& trial) {
  const std::optional<Cut> refusal = trial.refusal_of(trial.after);
  if (refusal && trial.changed()) {
    CAPTURE(refusal->detail);
    // Only a quota that was already full may be in the way, as it never shrinks a pod.
    REQUIRE(refusal->reason == Reason::quota);
    REQUIRE(trial.refusal_of(trial.before));
  }
}

void can_be_scheduled(const Trial& trial) {
  const auto fits = [&](const Pod& pod) {
    const Totals need = total_requests(with_defaults(pod, trial.around.limit_ranges));
    return std::ranges::any_of(trial.around.nodes.largest, [&](const Totals& room) { return covers(room, need); });
  };
  REQUIRE((!fits(trial.before) || fits(trial.after)));
}

void is_well_formed(const Trial& trial) {
  trial.for_each_value([&]<Unit U>(const Container& was, const Resources& size, U) {
    REQUIRE((!trial.changed() || !size.limits.of<U>() || size.requests.of<U>() <= size.limits.of<U>()));
    if (size.requests.of<U>() != was.resources.requests.of<U>()) {
      REQUIRE(size.requests.of<U>() >= Totals{1_m, 16_Mi}.of<U>());
    }
  });
}

void is_safe_while_running(const Trial& trial) {
  if (!trial.running || !trial.changed()) {
    return;
  }
  const Pod stored = with_defaults(trial.after, trial.around.limit_ranges);
  REQUIRE(qos_of(stored) == qos_of(trial.before));
  trial.for_each_value([&]<Unit U>(const Container& was, const Resources& size, U) {
    REQUIRE((size.requests.of<U>() || !was.resources.requests.of<U>()));
    REQUIRE(size.limits.of<U>().has_value() == was.resources.limits.of<U>().has_value());
    const Bytes limit = find_container(stored, was.name)->resources.limits.memory.value_or(Bytes::max());
    if (limit < was.resources.limits.memory.value_or(Bytes::max())) {
      REQUIRE(trial.given.use.memory.contains(was.name));
      REQUIRE(trial.given.use.memory.at(was.name).peak * 100 <= limit * 85);
    }
  });
}

void is_idempotent(const Trial& trial) {
  const auto fit_again = [&](const Sizes& sizes) { return trial.fit_of(with_sizes(trial.before, sizes)).sizes; };
  // Quota that one container gives up is free for another only once the resize has applied.
  bool shrank = false;
  trial.for_each_value([&]<Unit U>(const Container& was, const Resources& size, U) {
    shrank |=
        size.requests.of<U>() < was.resources.requests.of<U>() || size.limits.of<U>() < was.resources.limits.of<U>();
  });
  const bool two_steps =
      trial.running && shrank && trial.before.containers.size() > 1 && trial.cut_for({Reason::quota});
  const Sizes settled = two_steps ? fit_again(trial.fit.sizes) : trial.fit.sizes;
  REQUIRE(fit_again(settled) == settled);
}

void explains_itself(const Trial& trial) {
  trial.for_each_value([&]<Unit U>(const Container& was, const Resources& size, U zero) {
    const std::optional<U> target = target_of(trial.given.vpa, was.name).of<U>();
    const bool plain = trial.given.vpa.integer_cpu.empty() && !was.runtime.jvm && (trial.running || !was.unobserved);
    // The updater gives the reasons for an aim itself, and a Guaranteed pod's request is its limit.
    const bool aims_at_target =
        !(trial.running && (trial.held_up(was) || trial.under_hpa<U>())) &&
        !(trial.under_hpa<U>() && !was.resources.requests.of<U>()) &&
        !(trial.guaranteed() && (trial.rule<U>() != LimitRule::proportional || trial.held_up(was)));
    if (plain && aims_at_target && trial.fit.cuts.empty() && target > zero && is_sized(was, trial.given.vpa, nullptr) &&
        policy_for(trial.given.vpa, was.name).controlled.of<U>()) {
      REQUIRE(size.requests.of<U>() == std::max(*target, Totals{1_m, 16_Mi}.of<U>()));
    }
  });
}

void keeps_its_class_and_adds_no_limit(const Trial& trial) {
  if (!trial.running && qos_of(trial.before) != Qos::best_effort && find_container(trial.before, "agent") == nullptr) {
    REQUIRE(qos_of(trial.after) == qos_of(trial.before));
  }
  trial.for_each_value([&]<Unit U>(const Container& was, const Resources& size, U) {
    REQUIRE(size.limits.of<U>().has_value() == was.resources.limits.of<U>().has_value());
  });
}

void keeps_the_templates_limit(const Trial& trial) {
  const bool admissible = trial.was_admissible();
  trial.for_each_value([&]<Unit U>(const Container& was, const Resources& size, U) {
    if (trial.rule<U>() == LimitRule::keep && (trial.running || admissible)) {
      REQUIRE(size.limits.of<U>() >= std::min(was.resources.limits.of<U>(), trial.origin_of(was).limits.of<U>()));
    }
  });
}

void lowers_nothing_while_young(const Trial& trial) {
  const bool admissible = trial.was_admissible();
  trial.for_each_value([&]<Unit U>(const Container& was, const Resources& size, U) {
    if (!admissible || !is_young(trial.given.vpa, was.name)) {
      return;
    }
    const U most = policy_for(trial.given.vpa, was.name).max_allowed.template of<U>().value_or(U::max());
    REQUIRE(or_zero<U>(size.requests) >= std::min(or_zero<U>(was.resources.requests), most));
    REQUIRE(or_zero<U>(size.limits) >=
            std::min(or_zero<U>(was.resources.limits), trial.guaranteed() ? most : U::max()));
  });
}

void stops_at_the_cap(const Trial& trial) {
  if (trial.rule<Bytes>() == LimitRule::proportional || trial.refusal_of(trial.before)) {
    return;
  }
  for (const Container& was : trial.before.containers) {
    const Bytes base = std::max(or_zero<Bytes>(trial.origin_of(was).limits),
                                observed_of(trial.given.vpa, was.name).kill_limit.value_or(0_B));
    const Bytes peers = or_zero<Bytes>(find_container(trial.given.running, was.name)->resources.limits);
    const Bytes least = or_zero<Bytes>(policy_for(trial.given.vpa, was.name).min_allowed);
    CAPTURE(was.name);
    REQUIRE(or_zero<Bytes>(trial.fit.sizes.at(was.name).limits) <= std::max({scale_down(base, 3, 2), peers, least}));
  }
}

void respects_the_hpa(const Trial& trial) {
  trial.for_each_value([&]<Unit U>(const Container& was, const Resources& size, U) {
    if (!trial.running || !trial.under_hpa<U>() || trial.guaranteed() || trial.cut_for({Reason::limit_range})) {
      return;
    }
    const std::optional<U> had = was.resources.requests.of<U>();
    REQUIRE(size.requests.of<U>() >= had);
    REQUIRE(size.requests.of<U>() <= std::max(had, trial.origin_of(was).requests.of<U>()));
  });
}

void is_left_alone_by_the_updater(const Trial& trial) {
  // Admission sees no injected container, and knows what a pod will use only from a peak that its replicas share.
  const bool foreseen = trial.given.vpa.observed || (trial.rule<Bytes>() == LimitRule::proportional &&
                                                     !trial.cut_for({Reason::runtime_memory, Reason::memory_volume}));
  if (trial.running || !foreseen || find_container(trial.before, "agent") != nullptr || trial.refusal_of(trial.after) ||
      trial.cut_for({Reason::startup_cpu})) {
    return;
  }
  if (!trial.changed() && trial.cut_for({Reason::quota})) {
    return;  // No size leaves room for all replicas, so it came as it was.
  }
  Pod admitted = trial.after;
  admitted.record.intended = trial.fit.sizes;
  const Fit updated = trial.resize(admitted);
  CAPTURE(updated);
  REQUIRE(updated.sizes == trial.fit.sizes);
}

TEST_CASE("random pods are fitted by every rule, and a second fit changes nothing") {
  constexpr std::uint32_t cases = 15000;
  const bool running = GENERATE(false, true);
  std::uint32_t changed = 0;
  for (std::uint32_t seed = 0; seed < cases; ++seed) {
    const Trial trial(seed, running);
    CAPTURE(seed, running, sizes_of(trial.before), trial.fit);
    for (const auto rule :
         {leaves_alone, follows_the_policy, can_be_created, can_be_scheduled, is_well_formed, is_safe_while_running,
          is_idempotent, explains_itself, keeps_its_class_and_adds_no_limit, keeps_the_templates_limit,
          lowers_nothing_while_young, stops_at_the_cap, respects_the_hpa, is_left_alone_by_the_updater}) {
      rule(trial);
    }
    changed += trial.changed() ? 1 : 0;
  }
  // To leave every pod as it is would pass most of the rules.
  CHECK(changed > cases / 2);
}

TEST_CASE("a forged record never takes a request past the policy's bounds") {
  for (std::uint32_t seed = 0; seed < 500; ++seed) {
    FitCase given = random_fit_case(seed);
    given.vpa.policies = {policy().at_least(100_m).at_most(600_m).at_least(100_Mi).at_most(600_Mi)};
    given.around.limit_ranges.clear();
    Pod live = started(given.origin);
    const std::array forgeries{Bytes(-1), 0_B, 1_B, 1_Gi, Bytes::max()};
    for (auto& [name, original] : live.record.original) {
      const Bytes request = forgeries.at(seed % 5);
      const Bytes limit = forgeries.at(seed / 5 % 5);
      original = {{Millicores(request.count()), request}, {Millicores(limit.count()), limit}};
    }
    const Fit fit = Scene(live, given.vpa, with_pod(given.around, live), case_time).resize(given.use);
    for (const Container& was : live.containers) {
      CAPTURE(seed, was.name);
      const Amounts& requests = fit.sizes.at(was.name).requests;
      REQUIRE(requests.cpu <= 600_m);
      REQUIRE(requests.memory <= 600_Mi);
      REQUIRE(requests.cpu >= std::min(was.resources.requests.cpu, std::optional(99_m)));
      REQUIRE(requests.memory >= std::min(was.resources.requests.memory, std::optional(99_Mi)));
    }
  }
}

}  // namespace
}  // namespace snug::test
