#include "test/unit/recommender/watched.h"

namespace snug::test {
namespace {

std::string time_left(const Advice& advice) {
  const auto note = std::ranges::find(advice.notes, Reason::low_confidence, &Note::reason);
  return note == advice.notes.end() ? "" : note->detail;
}

/// A CronJob whose finished pods stay around.
struct Cron : Watched {
  Cron() : Watched(Algorithm::adaptive, container("app"), 0) {}

  /// One Job of ten minutes, and the wait for the next.
  void run_once(Bytes used, Duration every, Phase outcome = Phase::succeeded, int parallel = 1) {
    const Time started = now;
    const std::size_t first = pods.size();
    for (int index = 0; index < parallel; ++index) {
      pods.push_back(pod(container("app").cpu(1_cores).memory(4_Gi)).named(std::to_string(pods.size())).running(now));
      pods.back().owner = {"batch", "Job", std::to_string(first)};
    }
    for (std::size_t index = first; index < pods.size(); ++index) {
      run(
          10min,
          [&](std::size_t each, Duration) {
            return each == index ? UsageSample{.used = {100_m, used}} : UsageSample{};
          },
          1min);
      pods[index].phase = outcome;
      pods[index].containers[0].status = {.terminated = Termination{.started = now - 10min, .finished = now}};
      pass();
    }
    now = started + every;
  }
};

}  // namespace

TEST_CASE("a container is young until it has a day of samples, and the note counts down in coarse steps") {
  Watched web(any_algorithm(), container("app").cpu(1_cores).memory(1_Gi), GENERATE(1, 5));
  web.run(1min, constant(10_m, 100_Mi), 1min);
  CHECK(time_left(web.advice) == "needs 24h more of history");
  web.run(59min, constant(10_m, 100_Mi), 1min);
  CHECK(time_left(web.advice) == "needs 24h more of history");
  web.restart();
  web.run(22h + 30min, constant(10_m, 100_Mi));
  CHECK(time_left(web.advice) == "needs 31m more of history");
  CHECK(web.observed().young);
  web.run(31min, constant(10_m, 100_Mi), 1min);
  CHECK_FALSE(web.observed().young);
  CHECK(web.advice.notes.empty());

  web.vpa.min_history = 72h;
  CHECK(time_left(web.pass()) == "needs 48h more of history");
  CHECK(web.observed().young);
}

TEST_CASE("an outage is no history") {
  Watched web(Algorithm::adaptive);
  web.run(1h, constant(10_m, 100_Mi));
  SECTION("of all usage") { web.now += 3 * day; }
  SECTION("of one resource") { web.run(3 * day, constant(10_m, none)); }
  web.run(1h, constant(10_m, 100_Mi));
  CHECK(time_left(web.advice) == "needs 23h more of history");
}

TEST_CASE("a resource that is never sampled, or not controlled, does not keep the other young") {
  Watched web(Algorithm::adaptive);
  if (GENERATE(false, true)) {
    web.vpa.policies = {policy().controls_only(Resource::cpu)};
    web.run(1h, constant(10_m, 100_Mi));
  }
  web.run(25h, constant(10_m, none));
  CHECK_FALSE(web.observed().young);
}

TEST_CASE("with no least history one sample is enough, but a kill is no sample") {
  Watched web(Algorithm::adaptive, container("app").memory(1_Gi, 1_Gi));
  web.settings.min_history = web.settings.min_limit_history = {};
  web.kill();
  CHECK(time_left(web.pass()) == "needs a first sample");
  CHECK_FALSE(web.observed().long_history.cpu);
  web.run(1min, constant(0_m, 100_Mi), 1min);
  CHECK_FALSE(web.observed().young);
  CHECK(web.observed().long_history == PerResource<bool>{true, true});
}

TEST_CASE("one young container does not affect the others") {
  Watched web(Algorithm::adaptive);
  web.run(25h, constant(10_m, 100_Mi));
  web.pods = {pod({container("app"), container("added")}).named("new").running(web.now)};
  web.run(1h, constant(10_m, 100_Mi));
  CHECK_FALSE(web.observed().young);
  CHECK(web.advice.observed.containers.at("added").young);
  REQUIRE(web.advice.notes.size() == 1);
  CHECK(web.advice.notes[0].container == "added");
}

TEST_CASE("history from Prometheus counts at any step, less its gaps") {
  const Duration step = GENERATE(Duration(1min), Duration(1h), Duration(6h));
  const bool with_gap = GENERATE(false, true);
  std::vector<UsageSeries> past(2);
  for (Duration age = 30h; age >= 0h; age -= step) {
    if (!with_gap || age >= 24h || age <= 6h) {
      past[age > 12h ? 0 : 1].push_back({.at = noon - age, .used = {2_cores, 2_Gi}});
    }
  }
  Watched web(Algorithm::adaptive);
  web.observe();
  web.history.add_past(web.vpa, "app", past);
  web.run(1min, constant(10_m, 100_Mi), 1min);
  CHECK(time_left(web.advice) == (with_gap ? "needs 12h more of history" : ""));
  CHECK(web.observed().peak.cpu >= 2_cores);
  CHECK(web.observed().peak.memory >= 2_Gi);
}

TEST_CASE("upstream's checkpoint counts, with its histogram's top as the memory peak") {
  const Duration watched = GENERATE(Duration(2h), Duration(8 * day));
  Watched web(Algorithm::classic);
  web.run(watched - 1h, constant(1_cores, 1_Gi), 1min);
  web.run(1h, constant(1_cores, 3_Gi), 1min);
  web.start_from(as_upstream_wrote(web.history.save()[0]));
  web.vpa.observed.reset();
  web.pass();
  CHECK(web.observed().young == (watched < day));
  CHECK(ratio(web.observed().peak.memory.value(), 3_Gi) == Approx(1.04).margin(0.04));
  CHECK(web.observed().peak.cpu == none);

  web.restart();
  web.run(1min, constant(10_m, 100_Mi), 1min);
  CHECK(web.observed().young == (watched < day));
  CHECK(web.observed().peak.memory >= 3_Gi);
  CHECK(web.observed().long_history == PerResource<bool>{.cpu = false, .memory = watched > day});
}

TEST_CASE("a Job is young until three runs have finished that span the least history") {
  Cron cron;
  Duration every = day;
  int runs_needed = 3;
  int parallel = 1;
  SECTION("daily") {}
  SECTION("with three pods in each run") { parallel = 3; }
  SECTION("every four hours") { std::tie(every, runs_needed) = std::pair(4h, 7); }
  SECTION("after runs that failed") {
    cron.run_once(1_Mi, day, Phase::failed);
    cron.run_once(1_Mi, day, Phase::failed);
  }
  for (int run = 1; run <= runs_needed; ++run) {
    cron.run_once(1_Gi, every, Phase::succeeded, parallel);
    cron.restart();
    cron.pass();
    CHECK(cron.observed().young == (run < runs_needed));
  }
  CHECK_FALSE(cron.observed().long_history.memory);
}

TEST_CASE("a Job's runs count from Prometheus too") {
  const int runs = GENERATE(2, 3);
  std::vector<UsageSeries> past;
  for (int run = runs; run > 0; --run) {
    past.push_back({{.at = noon - run * 2 * day, .used = {1_cores, 1_Gi}}});
  }
  Cron cron;
  cron.vpa.target_ref = {"batch", "CronJob", "web"};
  cron.history.add_past(cron.vpa, "app", past);
  cron.pass();
  CHECK(cron.observed().young == (runs < 3));
}

TEST_CASE("a monthly Job's peak is that of its last three runs") {
  Cron cron;
  cron.run_once(3_Gi, 30 * day);
  cron.run_once(1_Gi, 30 * day);
  cron.run_once(1_Gi, 30 * day);
  CHECK(cron.observed().peak.memory >= 3_Gi);
  CHECK(cron.observed().long_history == PerResource<bool>{true, true});
  cron.run_once(1_Gi, 30 * day);
  CHECK(ratio(cron.observed().peak.memory.value(), 1_Gi) == Approx(1.01).margin(0.01));
}

}  // namespace snug::test
