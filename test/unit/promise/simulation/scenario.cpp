#include "test/unit/promise/simulation/scenario.h"

#include <algorithm>
#include <array>
#include <set>

#include "model/sizes.h"
#include "test/unit/dice.h"

namespace snug::promise {
namespace {

using simulation::Dice;

enum class Shape : std::uint8_t { guaranteed, limited, memory_limited, unlimited };

Duration draw_hours(Dice& dice, int least, int most) { return dice.between(least, most) * 1h; }

/// The load changes on the hour, so other events keep clear of that.
Time draw_time(Dice& dice, const Scenario& scenario, Duration past_the_hour) {
  return day_one + draw_hours(dice, 0, static_cast<int>((scenario.end - day_one) / 1h) - 1) + past_the_hour;
}

std::set<Time> draw_times(Dice& dice, const Scenario& scenario, int most, Duration past_the_hour) {
  std::set<Time> times;
  for (int i = 0; i < most; ++i) {
    times.insert(draw_time(dice, scenario, past_the_hour));
  }
  return times;
}

Resources draw_size(Dice& dice, Shape shape) {
  const Millicores cpu = dice.one_of({50_m, 200_m, 500_m, 1_cores, 2_cores});
  const Bytes memory = dice.one_of({128_Mi, 512_Mi, 1_Gi, 2_Gi, 4_Gi});
  Resources size{.requests = {cpu, memory}};
  if (shape == Shape::guaranteed) {
    size.limits = size.requests;
  }
  if (shape == Shape::limited) {
    size.limits.cpu = cpu * dice.one_of({1, 2, 2, 4});
  }
  if (shape == Shape::limited || shape == Shape::memory_limited) {
    size.limits.memory = memory * dice.one_of({1, 1, 2, 4});
  }
  return size;
}

/// What its author expects it to stay below.
template <Unit U>
U ceiling_of(const Resources& size) {
  return size.limits.of<U>().value_or(*size.requests.of<U>() * 2);
}

/// Most templates are far too large, some are right, and a few are too small.
Totals draw_need(Dice& dice, const Resources& size) {
  Totals need;
  for_each_resource([&]<Unit U>(U) {
    const int kind = dice.between(0, 99);
    const int fitting = kind < 90 ? dice.between(50, 98) : dice.between(102, 160);
    need.of<U>() = percent_of(ceiling_of<U>(size), kind < 60 ? dice.between(4, 30) : fitting);
  });
  return need;
}

void draw_memory_habits(Dice& dice, const Scenario& scenario, Bytes ceiling, Program& program) {
  // What a leak has taken depends on when each pod last started, and an HPA would turn that chance into replicas.
  const bool may_leak = !scenario.cron_job && (!scenario.hpa || scenario.hpa->resource != Resource::memory);
  program.memory_swing = dice.one_of({0, 20, 60, 90});
  if (may_leak && dice.percent(10)) {
    program.leak = percent_of(ceiling, dice.between(1, 6));
  }
  if (dice.percent(12)) {
    program.cache = percent_of(ceiling, dice.between(10, 100));
  }
  if (dice.percent(15)) {
    program.start_up_memory = percent_of(ceiling, dice.between(40, 105));
  }
  if (dice.percent(10)) {
    program.volume = percent_of(ceiling, dice.between(20, 60));
    program.volume_filled = draw_time(dice, scenario, 0s);
    program.container.memory_volumes = dice.percent(70) ? program.volume : Bytes::max();
  }
}

Program draw_program(Dice& dice, const Scenario& scenario, const char* name, const Resources& size) {
  Program program{.container = {.name = name}};
  if (!scenario.cron_job || scenario.cron_job->restarts_containers) {
    program.container.restarts_on_resize = {.cpu = dice.percent(5), .memory = dice.percent(20)};
  }
  if (!scenario.cron_job && dice.percent(25)) {
    program.container.has_liveness_probe = program.container.has_readiness_probe = true;
    program.container.startup_allowance = 60s;
    program.start_up_cpu = percent_of(ceiling_of<Millicores>(size), dice.between(60, 160));
    program.start_up_time = dice.seconds(15, 42);
  }
  draw_memory_habits(dice, scenario, ceiling_of<Bytes>(size), program);
  return program;
}

void draw_containers(Dice& dice, Scenario& scenario) {
  const Shape shape = dice.one_of({Shape::guaranteed, Shape::guaranteed, Shape::limited, Shape::limited, Shape::limited,
                                   Shape::limited, Shape::memory_limited, Shape::unlimited});
  Release& first = scenario.releases.emplace_back();
  const int count = dice.one_of({1, 1, 1, 1, 2, 2, 3});
  for (int i = 0; i < count; ++i) {
    const Resources size = draw_size(dice, i > 0 && dice.percent(15) ? Shape::memory_limited : shape);
    first.written.push_back(size);
    first.needs.push_back(draw_need(dice, size));
    scenario.programs.push_back(draw_program(dice, scenario, std::array{"app", "log", "proxy"}.at(i), size));
  }
}

/// The need may go with the template, stay behind, or change by itself.
void draw_change(Dice& dice, Resources& size, Totals& need) {
  const Totals unrelated = draw_need(dice, size);
  for_each_resource([&]<Unit U>(U) {
    const int percent = dice.one_of({50, 75, 100, 100, 150, 200, 400});
    size.requests.of<U>() = percent_of(*size.requests.of<U>(), percent);
    if (size.limits.of<U>()) {
      size.limits.of<U>() = percent_of(*size.limits.of<U>(), percent);
    }
    const U follows = percent_of(need.of<U>(), percent);
    need.of<U>() = dice.one_of({follows, follows, need.of<U>(), percent_of(unrelated.of<U>(), percent)});
  });
}

void draw_releases(Dice& dice, Scenario& scenario) {
  for (const Time at : draw_times(dice, scenario, dice.one_of({0, 0, 1, 1, 2, 3}), 20min)) {
    Release next = scenario.releases.back();
    next.at = at;
    for (std::size_t i = 0; i < next.written.size(); ++i) {
      if (dice.percent(60)) {
        draw_change(dice, next.written[i], next.needs[i]);
      }
    }
    scenario.releases.push_back(std::move(next));
  }
}

/// Nights and days, one busy day in the week, and now and then a rush after a long quiet.
void draw_loads(Dice& dice, Scenario& scenario) {
  constexpr std::array daylight{0, 0, 50, 100, 100, 50};
  const int night = dice.one_of({100, 60, 30, 10});
  const int phase = dice.between(0, 7 * 24 - 1);
  scenario.weekly = dice.percent(35);
  const int other_days = scenario.weekly ? dice.between(20, 70) : 100;
  const Time rush = draw_time(dice, scenario, 0s);
  const int before_rush = dice.percent(25) ? dice.between(5, 40) : 100;
  int hour = phase;
  for (Time at = day_one - longest_past; at <= scenario.end; at += 1h, ++hour) {
    const int daily = night + (100 - night) * daylight.at(hour % 24 / 4) / 100;
    const int weekly = daily * (hour / 24 % 7 == 0 ? 100 : other_days) / 100;
    scenario.loads.push_back(std::max(weekly * (at < rush ? before_rush : 100) / 100 - dice.between(0, 1), 1));
  }
}

void draw_spikes(Dice& dice, Scenario& scenario) {
  for (const Time at : draw_times(dice, scenario, dice.one_of({0, 0, 1, 2, 4}), 45min)) {
    const std::size_t container = dice.between(0, static_cast<int>(scenario.programs.size()) - 1);
    const auto next = std::ranges::upper_bound(scenario.releases, at, {}, &Release::at);
    const Resources& size = std::prev(next)->written[container];
    scenario.spikes.push_back({at,
                               container,
                               {percent_of(ceiling_of<Millicores>(size), dice.between(50, 115)),
                                percent_of(ceiling_of<Bytes>(size), dice.between(50, 115))}});
  }
}

void for_each_template(const Scenario& scenario, const auto& visit) {
  for (const Release& release : scenario.releases) {
    for (std::size_t i = 0; i < release.written.size(); ++i) {
      visit(template_size(scenario, release, i));
    }
  }
}

Resources largest_pod(const Scenario& scenario) {
  Resources largest;
  for (const Release& release : scenario.releases) {
    largest = highest(largest, pod_template_size(scenario, release));
  }
  return largest;
}

/// Every template passes it, some only just.
template <Unit U>
void draw_limit_range(Dice& dice, Scenario& scenario) {
  U smallest = U::max();
  U largest{};
  for_each_template(scenario, [&](const Resources& size) {
    smallest = std::min(smallest, *size.requests.of<U>());
    largest = std::max(largest, ceiling_of<U>(size));
  });
  LimitRangeItem& item = scenario.limit_ranges.front();
  item.defaults.limits.of<U>() = largest;
  item.max.of<U>() = percent_of(largest, dice.one_of({100, 120, 200, 800}));
  if (dice.percent(40)) {
    item.min.of<U>() = percent_of(smallest, dice.one_of({25, 100}));
  }
  if (dice.percent(40)) {
    std::int64_t ratio = 1000;
    for_each_template(scenario, [&](const Resources& size) {
      ratio = std::max(ratio, size.limits.of<U>()->count() * 1000 / size.requests.of<U>()->count() + 1);
    });
    item.max_ratio_milli.of<U>() = ratio * dice.one_of({1, 2});
  }
}

void draw_limit_ranges(Dice& dice, Scenario& scenario) {
  scenario.limit_ranges.emplace_back();
  draw_limit_range<Millicores>(dice, scenario);
  draw_limit_range<Bytes>(dice, scenario);
  if (dice.percent(30)) {
    const Bytes most = percent_of(*largest_pod(scenario).limits.memory, dice.one_of({100, 130}));
    scenario.limit_ranges.push_back({.whole_pod = true, .max = {.memory = most}});
  }
}

/// Most quotas hold every replica of every release and its surge, and many hold no more. Some hold less.
void draw_quota(Dice& dice, Scenario& scenario) {
  const Resources pod = dice.percent(85) ? largest_pod(scenario) : pod_template_size(scenario, scenario.releases[0]);
  const int replicas = scenario.hpa ? scenario.hpa->max_replicas : scenario.replicas;
  const int surge = scenario.cron_job || dice.percent(8) ? 0 : scenario.surge;
  const int percent = dice.one_of({100, 100, 110, 150, 300});
  Neighbour neighbour{.pod = draw_size(dice, Shape::limited)};
  if (dice.percent(50)) {
    neighbour.replicas = dice.between(1, 3);
    neighbour.rollout_every = draw_hours(dice, 7, 30);
    scenario.neighbour = neighbour;
  }
  Resources& hard = scenario.quota.emplace();
  for_each_value(
      [&](auto& most, const auto& own, const auto& other) {
        if (own && dice.percent(65)) {
          most = percent_of(*own * (replicas + surge), percent) +
                 *other * (scenario.neighbour ? neighbour.replicas + 1 : 0);
        }
      },
      hard, pod, neighbour.pod);
  // A quota refuses every pod that lacks a value that it counts.
  for_each_template(scenario, [&](const Resources& size) {
    for_each_value([](auto& most, const auto& own) { most = own ? most : std::nullopt; }, hard, size);
  });
}

void draw_owner(Dice& dice, Scenario& scenario) {
  if (dice.percent(18)) {
    scenario.cron_job = {dice.one_of({4h, 8h, 12h, 24h}), dice.between(2, 5) * 10min, dice.percent(30)};
    scenario.replicas = dice.one_of({1, 1, 2});
    return;
  }
  scenario.replicas = dice.one_of({1, 2, 2, 2, 3, 4});
  scenario.surge = dice.percent(75) ? 1 : 0;
  if (dice.percent(25)) {
    scenario.hpa = {.since = dice.percent(70) ? Time{} : draw_time(dice, scenario, 0s),
                    .resource = dice.percent(65) ? Resource::cpu : Resource::memory,
                    .utilisation = dice.between(40, 90),
                    .max_replicas = scenario.replicas + dice.between(1, 3)};
  }
  if (dice.percent(45)) {
    scenario.max_unavailable = dice.one_of({0, 1, 1, 1, 1, 2});
  }
}

/// A crowded fleet holds every template's replicas and surge, and little more.
void draw_fleet(Dice& dice, Scenario& scenario) {
  const Amounts pod = largest_pod(scenario).requests;
  const int pods = (scenario.hpa ? scenario.hpa->max_replicas : scenario.replicas) + 1;
  Fleet& fleet = scenario.fleet;
  const bool crowded = dice.percent(35);
  fleet.nodes = crowded ? dice.between(2, 3) : 1;
  const int room = crowded ? dice.one_of({100, 120, 150, 200}) : 6400;
  const int tenant = crowded ? dice.one_of({100, 400}) : 0;
  for_each_resource([&]<Unit U>(U) {
    const U own = *pod.of<U>() * ((pods + fleet.nodes - 1) / fleet.nodes);
    fleet.tenant.of<U>() = percent_of(own, tenant);
    fleet.node.of<U>() = percent_of(own, room) + fleet.tenant.of<U>();
  });
  fleet.priority = crowded && dice.percent(40) ? 1000 : 0;
  fleet.node_takes = crowded && dice.percent(40) ? dice.seconds(60, 400) : 0s;
}

void draw_policy(Dice& dice, Scenario& scenario) {
  Policy policy{.since = dice.percent(70) ? Time{} : draw_time(dice, scenario, 0s)};
  const bool by_ratio = dice.percent(50);
  for_each_template(scenario, [&](const Resources& size) {
    const Bytes request = *size.requests.memory;
    if (by_ratio) {
      const auto ratio = static_cast<int>((or_zero<Bytes>(size.limits) + request - 1_B).count() / request.count());
      policy.most_ratio = std::max(policy.most_ratio.value_or(1), ratio);
    } else {
      policy.most_request = std::max(policy.most_request.value_or(0_B), request);
    }
  });
  scenario.policy = policy;
}

}  // namespace

Scenario draw_scenario(std::uint64_t seed) {
  Dice dice(seed);
  Scenario scenario{.mode = dice.one_of({UpdateMode::initial, UpdateMode::recreate, UpdateMode::in_place,
                                         UpdateMode::in_place_or_recreate})};
  scenario.end = day_one + (dice.percent(12) ? draw_hours(dice, 8 * 24 + 6, 10 * 24) : draw_hours(dice, 30, 60));
  if (dice.percent(45)) {
    scenario.past = dice.one_of<Duration>({6h, 30h, 3 * 24h, longest_past});
  }
  scenario.runs_first = scenario.past > 0s || dice.percent(60);
  draw_owner(dice, scenario);
  draw_containers(dice, scenario);
  draw_releases(dice, scenario);
  draw_loads(dice, scenario);
  if (!scenario.cron_job) {
    draw_spikes(dice, scenario);
  }
  if (dice.percent(22)) {
    draw_limit_ranges(dice, scenario);
  }
  if (dice.percent(35)) {
    draw_quota(dice, scenario);
  }
  draw_fleet(dice, scenario);
  if (dice.percent(15)) {
    draw_policy(dice, scenario);
  }
  if (dice.percent(12)) {
    const Time backup = draw_time(dice, scenario, 0s);
    scenario.restore = {backup, backup + draw_hours(dice, 0, 6) + 30min, dice.one_of<Duration>({0s, 2min, 3h})};
  }
  // A restore loses samples, after which there is no telling what snug has seen.
  scenario.fleet.packed = dice.percent(25) && !scenario.restore;
  return scenario;
}

Scenario draw_repeated_week(std::uint64_t seed) {
  constexpr int week = 7 * 24;
  Dice dice(seed);
  Scenario scenario{.mode = dice.one_of({UpdateMode::in_place, UpdateMode::in_place_or_recreate}),
                    .end = day_one + week * 1h,
                    .past = longest_past,
                    .replicas = dice.one_of({1, 2, 3})};
  const int count = dice.one_of({1, 1, 2});
  Release& release = scenario.releases.emplace_back();
  for (int i = 0; i < count; ++i) {
    const Resources& size = release.written.emplace_back(draw_size(dice, Shape::memory_limited));
    release.needs.push_back(
        {percent_of(*size.requests.cpu, 30), percent_of(*size.requests.memory, dice.between(10, 95))});
    scenario.programs.push_back(
        {.container = {.name = i == 0 ? "app" : "log"}, .memory_swing = dice.one_of({0, 20, 60, 90})});
  }
  draw_loads(dice, scenario);
  // Half of them are at their busiest only for a weekly job of one to three hours.
  if (dice.percent(50)) {
    const int other_hours = dice.between(40, 85);
    std::ranges::for_each(scenario.loads, [&](int& load) { load = std::max(load * other_hours / 100, 1); });
    std::fill_n(scenario.loads.begin() + dice.between(0, week - 3), dice.between(1, 3), 100);
  }
  for (std::size_t hour = week; hour < scenario.loads.size(); ++hour) {
    scenario.loads[hour] = scenario.loads[hour - week];
  }
  draw_fleet(dice, scenario);
  scenario.fleet.packed = true;
  return scenario;
}

Resources template_size(const Scenario& scenario, const Release& release, std::size_t container) {
  Resources size = release.written[container];
  for (const LimitRangeItem& item : scenario.limit_ranges) {
    for_each_value([](auto& value, const auto& fallback) { value = value ? value : fallback; }, size, item.defaults);
  }
  return size;
}

Resources pod_template_size(const Scenario& scenario, const Release& release) {
  Resources pod;
  for (std::size_t i = 0; i < release.written.size(); ++i) {
    pod = sum(pod, template_size(scenario, release, i));
  }
  return pod;
}

}  // namespace snug::promise
