#include "test/unit/model/fit_cases.h"

#include <random>
#include <string>

#include "model/fit/quota.h"
#include "model/sizes.h"

namespace snug::test {
namespace {

class Dice {
 public:
  explicit Dice(std::uint32_t seed) : engine_(seed) {}

  std::int64_t between(std::int64_t least, std::int64_t most) {
    return least + static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(most - least + 1));
  }
  bool chance(int percent) { return between(1, 100) <= percent; }

  /// In millicores or MiB, and half of the time not a round number.
  template <Unit U>
  U amount(std::int64_t least, std::int64_t most) {
    const std::int64_t unit = U::resource == Resource::cpu ? 1 : (1_Mi).count();
    const std::int64_t count = between(least, most);
    return U(chance(50) ? std::max(count / 50 * 50, least) * unit : count * unit + between(0, unit - 1));
  }

  Amounts amounts(int percent, std::int64_t least, std::int64_t most) {
    Amounts result;
    for_each_resource([&]<Unit U>(U) {
      if (chance(percent)) {
        result.of<U>() = amount<U>(least, most);
      }
    });
    return result;
  }

 private:
  std::mt19937_64 engine_;
};

Resources random_size(Dice& dice, Qos qos, int limit_percent) {
  Resources size;
  if (qos == Qos::best_effort) {
    return size;
  }
  size.requests = dice.amounts(qos == Qos::guaranteed || limit_percent == 100 ? 100 : 85, 20, 500);
  for_each_resource([&]<Unit U>(U) {
    const std::optional<U> request = size.requests.of<U>();
    if (qos == Qos::guaranteed) {
      size.limits.of<U>() = request;
    } else if (request && dice.chance(limit_percent)) {
      size.limits.of<U>() = dice.chance(25) ? *request : scale_down(*request, dice.between(11, 40), 10);
    }
  });
  return size;
}

Pod random_pod(Dice& dice) {
  const Qos qos = dice.chance(70) ? Qos::burstable : dice.chance(85) ? Qos::guaranteed : Qos::best_effort;
  const int limit_percent = dice.chance(65) ? 100 : 50;
  Pod pod{.key = {"shop", "web"}, .uid = "uid-web"};
  const auto add = [&](const std::string& name, ContainerKind kind, int percent) {
    if (dice.chance(percent)) {
      pod.containers.push_back({.name = name, .kind = kind, .resources = random_size(dice, qos, limit_percent)});
    }
  };
  add("proxy", ContainerKind::native_sidecar, 30);
  add("setup", ContainerKind::init, 25);
  add("app", ContainerKind::regular, 100);
  add("worker", ContainerKind::regular, 45);
  add("agent", ContainerKind::regular, 20);
  for (Container& container : pod.containers) {
    container.unobserved = container.name == "agent";
    container.skipped = dice.chance(5);
    container.has_liveness_probe = dice.chance(10);
    container.runtime.jvm = dice.chance(10);
    container.runtime.max_heap = container.runtime.jvm ? dice.amounts(50, 64, 1000).memory : std::nullopt;
    container.memory_volumes = or_zero<Bytes>(dice.amounts(8, 16, 500));
  }
  if (dice.chance(15)) {
    pod.owner = dice.chance(50) ? OwnerRef{"batch", "Job", "web"} : OwnerRef{"apps", "DaemonSet", "web"};
  }
  if (dice.chance(15)) {
    pod.overhead = {50_m, 64_Mi};
  }
  if (dice.chance(6)) {
    const Totals requests = total_requests(pod);
    pod.pod_resources.requests = {requests.cpu + dice.amount<Millicores>(1, 500),
                                  requests.memory + dice.amount<Bytes>(1, 500)};
    pod.pod_resources.limits = {*pod.pod_resources.requests.cpu * 4, *pod.pod_resources.requests.memory * 4};
  }
  pod.has_deadline = dice.chance(10);
  pod.record = {.original = sizes_of(pod), .from_webhook = true};
  return pod;
}

ContainerPolicy random_policy(Dice& dice, const std::string& name) {
  return {.container = name,
          .off = dice.chance(8),
          .min_allowed = dice.amounts(25, 20, 400),
          .max_allowed = dice.amounts(25, 400, 2000),
          .controlled = {dice.chance(90), dice.chance(90)},
          .requests_only = dice.chance(20)};
}

LimitRangeItem random_limit_rule(Dice& dice, bool whole_pod) {
  LimitRangeItem rule{.whole_pod = whole_pod,
                      .min = dice.amounts(35, 10, whole_pod ? 400 : 100),
                      .max = dice.amounts(45, whole_pod ? 1500 : 1000, whole_pod ? 5000 : 3000)};
  for_each_resource([&]<Unit U>(U) {
    if (dice.chance(30)) {
      rule.max_ratio_milli.of<U>() = dice.between(10, 40) * 100;
    }
    if (!whole_pod && (rule.max.of<U>() || rule.min.of<U>() || dice.chance(30))) {
      rule.defaults.requests.of<U>() = dice.amount<U>(101, 200);
      if (rule.max.of<U>() || dice.chance(70)) {
        const std::int64_t ratio = rule.max_ratio_milli.of<U>().value_or(3000);
        rule.defaults.limits.of<U>() = scale_down(*rule.defaults.requests.of<U>(),
                                                  dice.between(1000, std::max<std::int64_t>(ratio - 1, 1000)), 1000);
      }
    }
  });
  return rule;
}

Quota random_quota(Dice& dice, const std::string& name) {
  Quota quota{.name = name, .hard = {dice.amounts(50, 1000, 6000), dice.amounts(35, 2000, 12000)}};
  quota.used = {dice.amounts(100, 0, 600), dice.amounts(100, 0, 600)};
  if (dice.chance(30)) {
    quota.scopes = {{dice.chance(50) ? "Terminating" : "NotTerminating", Requirement::Operator::exists}};
  }
  return quota;
}

Around random_surroundings(Dice& dice) {
  Around surroundings{.replicas = static_cast<int>(dice.between(1, 3)), .surge = dice.chance(50) ? 1 : 0};
  for (const bool whole_pod : {false, true}) {
    if (dice.chance(40)) {
      surroundings.limit_ranges.push_back(random_limit_rule(dice, whole_pod));
    }
  }
  for (const char* name : {"compute", "team"}) {
    if (dice.chance(30)) {
      surroundings.quotas.push_back(random_quota(dice, name));
    }
  }
  for (std::int64_t nodes = dice.between(0, 2); nodes > 0; --nodes) {
    surroundings.nodes.largest.push_back({dice.amount<Millicores>(1000, 4000), dice.amount<Bytes>(1000, 4000)});
  }
  if (dice.chance(20)) {
    const bool on_cpu = dice.chance(70);
    surroundings.hpas.push_back(
        {.max_replicas = static_cast<int>(dice.between(1, 5)), .utilisation = {{"", {on_cpu, !on_cpu}}}});
  }
  if (dice.chance(20)) {
    surroundings.neighbours_need["compute"] = {dice.amounts(100, 0, 600), dice.amounts(100, 0, 600)};
  }
  return surroundings;
}

/// As an autoscaler might have left it, in its class.
Pod scaled(Pod pod, std::int64_t tenths) {
  for (Container& container : pod.containers) {
    if (container.kind == ContainerKind::init || pod.pod_resources != Resources{}) {
      continue;
    }
    for (Amounts* side : {&container.resources.requests, &container.resources.limits}) {
      for_each_resource([&]<Unit U>(U) {
        if (std::optional<U>& value = side->of<U>()) {
          value = std::max(scale_down(*value, tenths, 10), Totals{1_m, 16_Mi}.of<U>());
        }
      });
    }
  }
  return pod;
}

ContainerObserved random_history(Dice& dice, const Amounts& peak) {
  const bool week = dice.chance(70);
  ContainerObserved seen{.young = dice.chance(25), .peak = peak, .long_history = {week, week}};
  if (dice.chance(15)) {
    seen.kill_limit = dice.amount<Bytes>(100, 3000);
    seen.kill_limit_until = case_time + std::chrono::hours(dice.between(-1, 2));
  }
  return seen;
}

void add_history(FitCase& result, Dice& dice) {
  Observed observed;
  for (const Container& container : result.origin.containers) {
    const std::string& name = container.name;
    const std::int64_t most = dice.chance(50) ? 300 : 4000;
    result.vpa.recommendation[name].target = dice.amounts(90, 1, most);
    const Amounts peak = dice.amounts(100, 1, most / 2);
    observed.containers[name] = random_history(dice, peak);
    if (dice.chance(80)) {
      const Bytes used = scale_down(*peak.memory, dice.between(5, 100), 100);
      result.use.memory[name] = {.latest = used, .peak = used};
      result.use.cpu_peaks[name] = scale_down(*peak.cpu, dice.between(5, 100), 100);
      observed.containers[name].last_hour = {result.use.cpu_peaks[name], used};
    }
    if (dice.chance(10)) {
      const auto perhaps = [&] { return dice.chance(50) ? Time::max() : Time{}; };
      result.vpa.record.troubles[name] = {{perhaps(), perhaps()}, {perhaps(), perhaps()}};
    }
  }
  result.vpa.record.templates = sizes_of(with_defaults(result.origin, result.around.limit_ranges));
  if (dice.chance(10)) {
    result.vpa.record.raised["app"] = {.size = result.vpa.record.templates.at("app"), .until = Time::max()};
  }
  if (dice.chance(85)) {
    result.vpa.observed = observed;
  }
}

Vpa random_vpa(Dice& dice) {
  Vpa vpa{.mode = UpdateMode::in_place_or_recreate};
  for (const char* name : {"*", "app", "proxy", "agent"}) {
    if (dice.chance(50)) {
      vpa.policies.push_back(random_policy(dice, name));
    }
  }
  if (dice.chance(10)) {
    vpa.integer_cpu = {"app"};
  }
  for (const Resource resource : {Resource::cpu, Resource::memory}) {
    if (dice.chance(75)) {
      of(vpa.limits, resource) = static_cast<LimitRule>(dice.between(0, 2));
    }
  }
  return vpa;
}

}  // namespace

FitCase random_fit_case(std::uint32_t seed) {
  Dice dice(seed);
  FitCase result{.origin = random_pod(dice), .vpa = random_vpa(dice), .around = random_surroundings(dice)};
  add_history(result, dice);
  result.running = started(scaled(result.origin, dice.chance(60) ? 10 : dice.between(3, 20)));
  for (std::int64_t others = dice.between(0, result.around.replicas - 1); others > 0; --others) {
    Pod peer = result.running;
    peer.uid += std::to_string(others);
    result.around = with_pod(result.around, peer);
  }
  return result;
}

Pod started(Pod pod) {
  pod.uid = "uid-web";
  pod.node = "node-1";
  pod.phase = Phase::running;
  for (Container& container : pod.containers) {
    container.status = {.in_force = container.resources, .allocated = container.resources.requests};
  }
  return pod;
}

Around with_pod(Around around, const Pod& pod) {
  around.pods.push_back(pod);
  for (Quota& quota : around.quotas) {
    quota.used = sum(quota.used, charge_of(pod));
  }
  return around;
}

}  // namespace snug::test
