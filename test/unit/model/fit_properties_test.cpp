#include <algorithm>

#include "test/unit/builders.h"
#include "test/unit/model/fit_cases.h"

namespace snug::test {
namespace {

/// A random case, fitted as a new pod or in place.
struct Trial {
  Trial(std::uint32_t seed, bool in_place)
      : given(random_fit_case(seed)), running(in_place), around(given.surroundings) {
    before = running ? given.pod : with_defaults(given.pod, around.limit_ranges);
    if (running) {
      start(before, around);
    }
    fit = fit_of(before, around);
    after = with_sizes(before, fit.sizes);
  }

  Fit fit_of(const Pod& pod, const Surroundings& surroundings) const {
    return running ? fit_running(pod, given.targets, given.vpa, surroundings, given.memory, noon)
                   : fit_new(pod, given.targets, given.vpa, surroundings, noon);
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
  Surroundings around;
  Pod before;
  Fit fit;
  Pod after;
};

void leaves_alone(const Trial& trial) {
  trial.for_each_value([&]<Unit U>(const Container& was, const Resources& size, U) {
    const ContainerPolicy& policy = policy_for(trial.given.vpa, was.name);
    const bool sidecar = was.name == "proxy" || was.name == "agent";
    const bool alone = was.kind == ContainerKind::init || was.skipped || policy.off || !policy.controlled.of<U>() ||
                       (sidecar && policy.container != was.name) || (was.unobserved && !trial.running) ||
                       (U::resource == Resource::cpu && !trial.around.hpas.empty());
    REQUIRE((!alone || size.requests.of<U>() == was.resources.requests.of<U>()));
    REQUIRE((!(alone || policy.requests_only) || size.limits.of<U>() == was.resources.limits.of<U>()));
  });
}

void follows_the_policy(const Trial& trial) {
  trial.for_each_value([&]<Unit U>(const Container& was, const Resources& size, U) {
    const ContainerPolicy& policy = policy_for(trial.given.vpa, was.name);
    const std::optional<U> request = size.requests.of<U>();
    if (request == was.resources.requests.of<U>()) {
      return;
    }
    if (request > policy.max_allowed.of<U>().value_or(U::max())) {
      REQUIRE((request < was.resources.requests.of<U>() || trial.cut_for({Reason::limit_range})));
    }
    if (request < policy.min_allowed.of<U>()) {
      REQUIRE(trial.cut_for({Reason::limit_range, Reason::quota, Reason::node_size, Reason::pod_resources,
                             Reason::requests_only, Reason::qos_class}));
    }
    const Resources& original = trial.before.record.original.at(was.name);
    if (trial.fit.cuts.empty() && !policy.requests_only && original.limits.of<U>() && !was.runtime.jvm) {
      REQUIRE(size.limits.of<U>() ==
              scale_down(*request, original.limits.of<U>()->count(), original.requests.of<U>()->count()));
    }
  });
}

void can_be_created(const Trial& trial) {
  const std::optional<Cut> refusal = admission_refusal(trial.after, trial.around);
  if (refusal && trial.changed()) {
    CAPTURE(refusal->detail);
    // Only a quota that was already full may be in the way, as it never shrinks a pod.
    REQUIRE(refusal->reason == Reason::quota);
    REQUIRE(admission_refusal(trial.before, trial.around));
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
      REQUIRE(trial.given.memory.contains(was.name));
      REQUIRE(trial.given.memory.at(was.name).peak * 100 <= limit * 85);
    }
  });
}

void is_idempotent(const Trial& trial) {
  const auto fit_again = [&](const Sizes& sizes) {
    Pod fitted = with_sizes(trial.before, sizes);
    Surroundings around = trial.given.surroundings;
    if (trial.running) {
      start(fitted, around);
    }
    return trial.fit_of(fitted, around).sizes;
  };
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
    const std::optional<U> target = trial.given.targets.at(was.name).of<U>();
    const bool plain = trial.given.vpa.integer_cpu.empty() && !was.runtime.jvm && (trial.running || !was.unobserved);
    if (plain && trial.fit.cuts.empty() && target > zero && is_sized(was, trial.given.vpa, nullptr) &&
        policy_for(trial.given.vpa, was.name).controlled.of<U>()) {
      REQUIRE(size.requests.of<U>() == std::max(*target, Totals{1_m, 16_Mi}.of<U>()));
    }
  });
}

TEST_CASE("random pods are fitted by all six rules, and a second fit changes nothing") {
  constexpr std::uint32_t cases = 15000;
  const bool running = GENERATE(false, true);
  std::uint32_t changed = 0;
  for (std::uint32_t seed = 0; seed < cases; ++seed) {
    const Trial trial(seed, running);
    CAPTURE(seed, running);
    for (const auto rule : {leaves_alone, follows_the_policy, can_be_created, can_be_scheduled, is_well_formed,
                            is_safe_while_running, is_idempotent, explains_itself}) {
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
    given.surroundings.limit_ranges.clear();
    start(given.pod, given.surroundings);
    const std::array forgeries{Bytes(-1), 0_B, 1_B, 1_Gi, Bytes::max()};
    for (auto& [name, original] : given.pod.record.original) {
      const Bytes request = forgeries.at(seed % 5);
      const Bytes limit = forgeries.at(seed / 5 % 5);
      original = {{Millicores(request.count()), request}, {Millicores(limit.count()), limit}};
    }
    const Fit fit = fit_running(given.pod, given.targets, given.vpa, given.surroundings, given.memory, noon);
    for (const Container& was : given.pod.containers) {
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
