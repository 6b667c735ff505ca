#include <cmath>
#include <numbers>

#include "test/unit/recommender/watched.h"

namespace snug::test {
namespace {

/// The same for the same argument, from 0 to 1.
double noise(std::int64_t seed) { return std::fmod(std::abs(std::sin(static_cast<double>(seed))) * 43758.5453, 1); }

/// A daily wave, with noise that changes every five minutes and differs between pods.
UsageSample wave(std::size_t pod, Duration age) {
  const std::int64_t slot = (age - 1ms) / 5min;
  const double load = 1 + 0.6 * std::sin(static_cast<double>(slot) / 288 * 2 * std::numbers::pi);
  const double jitter = noise(slot * 100 + static_cast<std::int64_t>(pod));
  return {.used = {scaled(1_cores, load * (0.9 + 0.2 * jitter)), scaled(1_Gi, (3 + load) * (0.99 + 0.02 * jitter))}};
}

/// What three days of `wave` lead to; the following size is summed over the last of them.
struct Outcome {
  Totals target;
  Millicores following;
};

Outcome outcome_of(Duration step, int replicas) {
  Watched web(Algorithm::adaptive, container("app").cpu(10_m).memory(16_Mi), replicas);
  web.run(2 * day, wave, step);
  Millicores following;
  for (int hour = 0; hour < 24; ++hour) {
    web.run(1h, wave, step);
    following += web.following();
  }
  return {{web.cpu(), web.memory()}, following};
}

}  // namespace

TEST_CASE("sizes depend neither on the sampling step nor on the number of replicas") {
  static const Outcome usual = outcome_of(5min, 1);
  const auto [step, replicas] = GENERATE(table<Duration, int>({{15s, 1}, {1min, 1}, {5min, 30}}));
  const Outcome other = outcome_of(step, replicas);
  CHECK(ratio(other.target.cpu, usual.target.cpu) == Approx(1).margin(0.03));
  CHECK(ratio(other.target.memory, usual.target.memory) == Approx(1).margin(0.03));
  // Noise that the replicas do not share no longer moves their common level.
  CHECK(ratio(other.following, usual.following) == Approx(1).margin(replicas == 1 ? 0.04 : 0.06));
}

TEST_CASE("with under a day of history, steady is at or above classic") {
  const UpdateMode mode = GENERATE(UpdateMode::recreate, UpdateMode::in_place);
  Watched steady(Algorithm::steady);
  Watched classic(Algorithm::classic);
  steady.vpa.mode = mode;
  while (steady.now < noon + day) {
    steady.run(10min, wave);
    classic.run(10min, wave);
    REQUIRE(steady.cpu() >= classic.cpu());
    REQUIRE(steady.memory() >= classic.memory());
  }
}

TEST_CASE("the target covers a weekly peak all week, and lets it go once it stays away") {
  Watched web(Algorithm::steady);
  web.vpa.mode = GENERATE(UpdateMode::recreate, UpdateMode::in_place);
  web.run(12h, constant(2_cores, 2_Gi), 30min);
  web.run(7 * day, constant(100_m, 500_Mi), 30min);
  CHECK(web.cpu() >= 2_cores);
  CHECK(web.memory() > 2_Gi);
  web.run(2 * day, constant(100_m, 500_Mi), 30min);
  CHECK(web.cpu() < 150_m);
  CHECK(web.memory() < 600_Mi);
}

TEST_CASE("the memory margin grows with jumpiness") {
  const auto margin_with_lows_of = [](Bytes low) {
    Watched web(Algorithm::steady);
    web.run(4 * day, [&](std::size_t, Duration age) { return UsageSample{.used = {1_m, age / 1h % 2 ? low : 1_Gi}}; });
    return ratio(web.memory(), 1_Gi);
  };
  CHECK(margin_with_lows_of(1_Gi) == Approx(1.04).margin(0.005));
  CHECK(margin_with_lows_of(900_Mi) == Approx(1.38).margin(0.05));
  CHECK(margin_with_lows_of(100_Mi) == Approx(1.8).margin(0.05));
}

TEST_CASE("the following size rises at once, and falls at most once an hour") {
  Watched web(Algorithm::adaptive);
  web.run(day, constant(200_m, 1_Gi), 5min);
  CHECK(web.following() < 230_m);
  web.run(5min, constant(1_cores, 1_Gi), 5min);
  CHECK(web.following() > 1_cores);
  const Millicores raised = web.following();
  web.run(55min, constant(200_m, 1_Gi), 5min);
  CHECK(web.following() == raised);
  web.run(5min, constant(200_m, 1_Gi), 5min);
  CHECK(web.following() < 260_m);
  CHECK(web.advice.following.value().expires == web.now + 75min);
}

TEST_CASE("nothing follows the load where a resize is not free") {
  Watched web(Algorithm::adaptive);
  SECTION("steady") { web.settings.algorithm = Algorithm::steady; }
  SECTION("Recreate") { web.vpa.mode = UpdateMode::recreate; }
  SECTION("no resizes") { web.settings.in_place = false; }
  SECTION("an old API server") { web.settings.kubernetes_minor = 32; }
  SECTION("RestartContainer") { web.pods[0].containers[0].restarts_on_resize.cpu = true; }
  SECTION("seen to restart") { web.vpa.record.verdicts["app"].cpu = Verdict::restarts; }
  web.run(2h, constant(200_m, 1_Gi));
  CHECK_FALSE(web.advice.following);
}

TEST_CASE("the target covers a start-up peak, however old") {
  Watched web(Algorithm::steady);
  web.pods[0].containers[0].status.running_since = web.now;
  web.run(1min, constant(10_m, 400_Mi), 1min);
  web.run(30 * day, constant(10_m, 150_Mi), 2h);
  web.restart();
  web.pass();
  CHECK(ratio(web.memory(), 400_Mi) == Approx(1.15));
  CHECK(web.advice.evidence.at("app").targets.memory.basis == Basis::start_up);
}

TEST_CASE("a probed container keeps the CPU limit that it is known to boot with") {
  Watched web(Algorithm::steady, container("app").cpu(50_m, 200_m).memory(64_Mi).probed());
  const bool in_ratio = GENERATE(false, true);
  web.settings.limits.cpu = in_ratio ? LimitRule::proportional : LimitRule::keep;
  SECTION("by its target only if the limit would fall with it, and a new pod cannot shrink for free") {
    web.vpa.mode = UpdateMode::recreate;
    web.run(2 * day, constant(4_m, 32_Mi), 1h);
    CHECK(web.cpu() == (in_ratio ? 50_m : 11_m));
  }
  SECTION("and gets the target that doubles the limit once a probe has ended its start-up") {
    web.run(2 * day, constant(4_m, 32_Mi), 1h);
    CHECK(web.cpu() < 15_m);
    web.pods[0].containers[0].status.last_termination = {
        .exit_code = 137, .started = web.now - 35s, .finished = web.now};
    web.pass();
    CHECK(web.cpu() < 15_m);  // It may as well have been the kernel.
    web.history.add_probe_kill(web.pods[0], "app", web.now - 30s);
    web.pass();
    CHECK(web.cpu() == (in_ratio ? 100_m : 200_m));

    web.pods[0].containers[0].status.in_force = container("app").cpu(200_m, 400_m).resources;
    web.history.add_probe_kill(web.pods[0], "app", web.now - 30s);
    web.pass();
    CHECK(web.cpu() == (in_ratio ? 100_m : 200_m));
  }
  SECTION("even before it has ended, but not if it had run for long") {
    web.run(2 * day, constant(4_m, 32_Mi), 1h);
    const bool starting = GENERATE(false, true);
    web.pods[0].containers[0].status.running_since = web.now - (starting ? 35s : 3600s);
    web.history.add_probe_kill(web.pods[0], "app", web.now);
    web.pass();
    CHECK((web.cpu() >= 100_m) == starting);
  }
}

TEST_CASE("a probe kill asks for no more CPU under a limit that stays at a core or more") {
  Watched web(Algorithm::steady, container("app").cpu(500_m, 2_cores).probed());
  web.run(2 * day, constant(4_m, 32_Mi), 1h);
  web.pods[0].containers[0].status.last_termination = {.exit_code = 137, .started = web.now - 35s, .finished = web.now};
  web.history.add_probe_kill(web.pods[0], "app", web.now);
  web.pass();
  CHECK(web.cpu() < 15_m);
}

TEST_CASE("the target covers what a runtime has declared") {
  Watched web(Algorithm::steady, container("app").memory(3_Gi, 4_Gi));
  const auto [runtime, need] =
      GENERATE(table<Runtime, Bytes>({{{.jvm = true, .max_heap = 2_Gi}, 2560_Mi}, {{.go_memory_limit = 2_Gi}, 2_Gi}}));
  web.pods[0].containers[0].runtime = runtime;
  web.run(3 * day, constant(10_m, 900_Mi), 1h);
  CHECK(web.memory() == need);
  CHECK(web.app().lower_bound.memory == need);
}

TEST_CASE("a JVM with no visible heap size keeps its template's request only if its limit would fall with it") {
  Watched web(Algorithm::steady, container("app").memory(750_Mi, 1000_Mi).jvm());
  const PodTemplate owners{.containers = {{"app", container("app").memory(3_Gi, 4_Gi).resources}}};
  web.situation.pod_template = &owners;
  web.run(3 * day, constant(10_m, 500_Mi), 1h);
  CHECK(web.memory() < 600_Mi);
  web.vpa.limits.memory = LimitRule::proportional;
  web.pass();
  CHECK(web.memory() == 3_Gi);
}

}  // namespace snug::test
