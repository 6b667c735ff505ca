#include "test/unit/updater/simulation/histories.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <numbers>

#include "model/quantity.h"
#include "model/sizes.h"

namespace snug::simulation {
namespace {

Setup random_setup(Dice& dice) {
  using enum UpdateMode;
  Setup setup{.mode = dice.one_of({in_place_or_recreate, in_place_or_recreate, in_place, in_place, recreate}),
              .minor = dice.one_of({34, 34, 34, 34, 34, 33, 33, 32}),
              .replicas = dice.between(1, 4),
              .max_unavailable = dice.one_of<std::optional<int>>({1, 1, 1, 1, 2, std::nullopt}),
              .tolerance = dice.one_of({0.5, 0.5, 1.0}),
              .container = {.name = "app", .restarts_on_resize = {dice.percent(10), dice.percent(60)}},
              .has_readiness_probe = dice.percent(50)};
  setup.restarts_unasked = !setup.container.restarts_on_resize.memory && dice.percent(20);
  setup.limit_rule = dice.one_of({LimitRule::proportional, LimitRule::keep});
  const Amounts requests{500_m, 512_Mi};
  setup.container.resources = {requests, dice.one_of<Amounts>({requests, {1_cores, 1_Gi}, {.memory = 512_Mi}, {}})};
  return setup;
}

void recommend(Cluster& cluster, Millicores cpu, Bytes memory) {
  cluster.note("the target is " + to_string(cpu) + ", " + to_string(memory));
  const auto times = [&](int percent) {
    return Amounts{scale_down(cpu, percent, 100), scale_down(memory, percent, 100)};
  };
  cluster.edit_vpa().recommendation["app"] = {times(100), times(90), times(120), times(100)};
}

void follow(Cluster& cluster, Millicores load) {
  cluster.note("the load is " + to_string(load));
  cluster.edit_vpa().following = {.cpu = {{"app", load}}, .expires = cluster.now + 2h};
}

void fill(Cluster& cluster, Machine& machine) {
  cluster.note(machine.node.name + " fills up");
  const Totals room = cluster.free_on(machine);
  machine.neighbours = {machine.neighbours.cpu + room.cpu, machine.neighbours.memory + room.memory};
}

class History {
 public:
  History(std::uint64_t seed, Sabotage sabotage)
      : dice_(seed),
        cluster_(random_setup(dice_), dice_),
        snug_(cluster_, dice_, {.min_replicas = dice_.between(1, 2), .eviction_tolerance = cluster_.setup.tolerance},
              sabotage) {}

  Result run(std::string* story) {
    cluster_.story = story;
    Result result;
    try {
      snug_.run_for(15min);
      storm();
      calm();
    } catch (const Violation& violation) {
      result.violation = violation.what();
    }
    const Setup& setup = cluster_.setup;
    cluster_.note(std::string(name_of(setup.mode)) + " on 1." + std::to_string(setup.minor) + ", maxUnavailable " +
                  std::to_string(setup.max_unavailable.value_or(-1)) + (setup.restarts_unasked ? ", unasked" : ""));
    result.tally = cluster_.tally;
    result.plans = snug_.plans;
    return result;
  }

 private:
  void storm() {
    constexpr std::array events{&History::move_target,  &History::move_target, &History::drain,
                                &History::drain,        &History::roll_out,    &History::break_kubelet,
                                &History::fill_node,    &History::move_usage,  &History::spike,
                                &History::restart_snug, &History::move_load,   &History::break_a_service};
    snug_.trouble = dice_.one_of({0, 5, 15});
    snug_.between_calls = [this] {
      if (dice_.percent(1)) {
        drain();
      }
    };
    move_target();
    for (int left = dice_.between(3, 10); left > 0; --left) {
      (this->*events.at(dice_.between(0, events.size() - 1)))();
      snug_.run_for(dice_.percent(80) ? dice_.seconds(1, 30) : dice_.seconds(30, 600));
    }
  }

  /// Floors and refusals last a day, so the pods have two days to settle, and must then stay as they are for one.
  void calm() {
    cluster_.note("the inputs settle");
    snug_.trouble = 0;
    snug_.between_calls = {};
    snug_.has_usage = cluster_.admission_sizes_pods = true;
    cluster_.usage = 100_Mi;
    for (Replica& replica : cluster_.replicas) {
      replica.usage = cluster_.usage;
    }
    // A kubelet may stay silent or stuck for longer than a reservation lasts.
    snug_.run_for(dice_.percent(5) ? 90min : 1s);
    for (Machine& machine : cluster_.machines) {
      machine.kubelet = Kubelet::works;
    }
    cluster_.machines.back().neighbours = {};
    for (const Duration time : {1h, 2h, 10h, 13h, 13h, 13h, 12h, 12h}) {
      snug_.run_for(time);
    }
    if (cluster_.last_change > cluster_.now - 24h) {
      throw Violation("the pods do not settle");
    }
    if (!cluster_.vpa->record.disruptions.empty() || (cluster_.pdb && !cluster_.pdb->disrupted_pods.empty())) {
      throw Violation("a reservation is held for ever");
    }
    std::ranges::for_each(cluster_.replicas, [&](const Replica& each) { check_at_rest(each); });
  }

  void check_at_rest(const Replica& replica) {
    const Resources& size = replica.container().resources;
    // Kubernetes 1.33 lets nobody take back a raised memory limit.
    const bool stranded = cluster_.setup.minor == 33 && replica.pod->resize_pending && !snug_.last_plan.holds.empty();
    if (replica.machine != nullptr && size != resources_in_force(replica.container()) && !stranded) {
      throw Violation("a resize is left unfinished");
    }
    const Resources target{.requests = cluster_.vpa->recommendation.at("app").target};
    if (noticeable(size, target) && snug_.last_plan.holds.empty()) {
      throw Violation("a pod is off its target, and no reason is given");
    }
  }

  Replica& any_replica() {
    return cluster_.replicas.at(dice_.between(0, static_cast<int>(cluster_.replicas.size()) - 1));
  }
  Machine& any_machine() { return cluster_.machines.at(dice_.one_of({0, 0, 0, 1, 2})); }

  void move_target() {
    recommend(cluster_, dice_.one_of({200_m, 500_m, 520_m, 1500_m}),
              dice_.one_of({200_Mi, 512_Mi, 530_Mi, 1_Gi, 3_Gi}));
  }
  void move_load() { follow(cluster_, dice_.one_of({50_m, 150_m, 400_m})); }
  /// Only where there is a PDB, so that without one every disruption is snug's.
  void drain() {
    if (cluster_.pdb && cluster_.evict(any_replica()) != Reply::Status::ok) {
      ++cluster_.tally.drains_refused;
    }
  }
  void roll_out() { cluster_.roll_out(); }
  void fill_node() { fill(cluster_, any_machine()); }
  void spike() { cluster_.kill(any_replica()); }
  void restart_snug() { snug_.crash(); }

  void break_kubelet() {
    Machine& machine = any_machine();
    machine.kubelet = dice_.one_of({Kubelet::works, Kubelet::silent, Kubelet::stuck, Kubelet::infeasible});
    cluster_.note(machine.node.name + "'s kubelet turns " + std::to_string(static_cast<int>(machine.kubelet)));
  }

  void move_usage() {
    cluster_.usage = dice_.one_of({100_Mi, 300_Mi, 450_Mi, 700_Mi});
    cluster_.note("usage is " + to_string(cluster_.usage));
    for (Replica& replica : cluster_.replicas) {
      replica.usage = dice_.percent(70) ? cluster_.usage : replica.usage;
    }
  }

  void break_a_service() {
    snug_.has_usage = dice_.percent(50);
    cluster_.admission_sizes_pods = dice_.percent(50);
  }

  Dice dice_;
  Cluster cluster_;
  Controller snug_;
};

}  // namespace

Result random_history(std::uint64_t seed, Sabotage sabotage, std::string* story) {
  return History(seed, sabotage).run(story);
}

Result days_and_nights(std::uint64_t seed, bool follows) {
  Dice dice(seed);
  const Millicores peak = 1_m * dice.between(800, 1900);
  Cluster cluster({.replicas = dice.between(2, 4),
                   .max_unavailable = 1,
                   .container = {.name = "app", .resources = {{peak, 512_Mi}, {.memory = 1_Gi}}}},
                  dice);
  Controller snug(cluster, dice, {});
  snug.trouble = dice.one_of({0, 5});
  recommend(cluster, peak, 512_Mi);
  snug.run_for(1min);
  for (int half_hours = 0; half_hours < 4 * 48; ++half_hours) {
    const double daylight = (1 - std::cos(half_hours * std::numbers::pi / 24)) / 2;
    const Millicores load = scale_down(peak, std::lround(10 + 80 * daylight) + dice.between(0, 10), 100);
    follows ? follow(cluster, load) : recommend(cluster, load, 512_Mi);
    snug.run_for(15min);
    // The last node stays empty, so an eviction would always find room.
    fill(cluster, cluster.machines.front());
    snug.run_for(15min);
  }
  return {.tally = cluster.tally, .plans = snug.plans};
}

Result kill_during_resize(std::uint64_t seed, std::string* story) {
  constexpr Duration time_to_answer = 5s;
  Dice dice(seed);
  Setup setup = random_setup(dice);
  setup.mode = dice.one_of({UpdateMode::in_place, UpdateMode::in_place_or_recreate});
  setup.minor = dice.one_of({33, 34, 34});
  setup.container.resources.limits = dice.one_of<Amounts>({{500_m, 512_Mi}, {1_cores, 1_Gi}, {.memory = 512_Mi}});
  Cluster cluster(setup, dice);
  Controller snug(cluster, dice, {.min_replicas = 1});
  snug.run_for(15min);
  cluster.story = story;

  const std::string victim = cluster.replicas.at(dice.between(0, setup.replicas - 1)).pod->uid;
  std::optional<Bytes> hit;
  const auto kill = [&] {
    if (Replica* replica = cluster.find(victim); !hit && replica && replica->state == Replica::State::running) {
      // While a limit falls, nothing tells which of the two was hit.
      hit = lowest(resources_in_force(replica->container()), replica->container().resources).limits.memory;
      cluster.kill(*replica);
    }
  };
  int calls_left = dice.between(0, 20);
  snug.between_calls = [&] { calls_left-- == 0 ? kill() : void(); };
  recommend(cluster, dice.one_of({200_m, 500_m, 1500_m}), dice.one_of({200_Mi, 512_Mi, 530_Mi, 1_Gi}));
  for (int seconds_left = dice.between(1, 40); !hit && seconds_left > 0; --seconds_left) {
    snug.run_for(1s);
  }
  kill();
  snug.between_calls = {};
  // Its first step, at the moment of the kill, is the only one that no change calls for.
  snug.run_for(time_to_answer);
  for (const Hold& hold : snug.last_plan.holds) {
    cluster.note(hold.pod + " is held by " + std::string(text_of(hold.reason).name) + " " + hold.detail);
  }
  const Replica* replica = cluster.find(victim);
  const bool answered =
      !hit || replica == nullptr || replica->pod->deleting || replica->container().resources.limits.memory > hit;
  return {.violation = answered ? "" : "a kill goes unanswered", .tally = cluster.tally, .plans = snug.plans};
}

int histories_to_run() {
  if (const char* given = std::getenv("SNUG_HISTORIES")) {
    return std::stoi(given);
  }
#ifdef __OPTIMIZE__
  return 10'000;
#else
  return 200;
#endif
}

}  // namespace snug::simulation
