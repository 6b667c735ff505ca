#include <rapidcheck/catch.h>

#include "test/unit/recommender/watched.h"

namespace snug::test {

TEST_CASE("what is observed names its recommender and algorithm") {
  const Algorithm algorithm = any_algorithm();
  Watched web(algorithm);
  web.vpa.recommender = "second";
  CHECK(web.pass().observed == Observed{.recommender = "second", .algorithm = algorithm});
}

TEST_CASE("the peak is the busiest replica's, and lasts eight days") {
  Watched web(Algorithm::adaptive, container("app").memory(4_Gi, 4_Gi), 20);
  web.run(10min, [](std::size_t pod, Duration) {
    return UsageSample{.used = pod == 7 ? Amounts{3_cores, 3_Gi} : Amounts{100_m, 100_Mi}};
  });
  web.pods.resize(1);
  web.run(6 * day, constant(100_m, 100_Mi));
  CHECK(web.observed().long_history == PerResource<bool>{false, false});
  web.now += GENERATE(0 * day, 30 * day);
  web.restart();
  web.run(day + 1h, constant(100_m, 100_Mi));
  CHECK(web.observed().peak == Amounts{3300_m, scaled(3_Gi, 1.01)});
  CHECK(web.observed().long_history == PerResource<bool>{true, true});
  web.run(2 * day, constant(100_m, 100_Mi));
  CHECK(web.observed().peak == Amounts{150_m, 112_Mi});
}

TEST_CASE("the last hour is published only under Proportional") {
  Watched web(Algorithm::adaptive);
  web.vpa.limits.cpu = LimitRule::proportional;
  web.run(10min, constant(2_cores, 2_Gi));
  web.run(1h, constant(100_m, 100_Mi));
  CHECK(web.observed().last_hour == Amounts{2200_m, none});
  web.run(30min, constant(100_m, 100_Mi));
  CHECK(web.observed().last_hour == Amounts{110_m, none});

  web.vpa.algorithm = Algorithm::classic;
  web.pass();
  CHECK(web.observed().last_hour == Amounts{110_m, 105_Mi});
  web.now += 2h;
  web.pass();
  CHECK(web.observed().last_hour == Amounts{});
}

TEST_CASE("use that creeps up is published in steps") {
  Watched web(Algorithm::adaptive, container("app").memory(64_Mi, 1_Gi));
  const auto [from, most_writes] = GENERATE(table<Bytes, int>({{100_Mi, 2}, {900_Mi, 4}}));
  int writes = 0;
  for (int sample = 0; sample < 100; ++sample) {
    const Observed before = web.advice.observed;
    web.run(1min, constant(200_m + Millicores(sample / 5), from + scale_down(20_Mi, sample, 100)), 1min);
    writes += web.advice.observed != before ? 1 : 0;
  }
  CHECK(writes <= most_writes);
}

TEST_CASE("a published peak is never below the truth, and near a limit never far above it") {
  rc::prop("bounded", [] {
    Watched web(Algorithm::classic, container("app").memory(64_Mi, 1_Gi));
    Totals truth;
    for (int step = *rc::gen::inRange(1, 60); step > 0; --step) {
      const Totals used{Millicores(*rc::gen::inRange(0, 4000)), 1_Mi * *rc::gen::inRange(1, 1024)};
      truth = {std::max(truth.cpu, used.cpu), std::max(truth.memory, used.memory)};
      web.run(1min, constant(used.cpu, used.memory), 1min);
      const ContainerObserved seen = web.observed();
      for_each_resource([&]<Unit U>(U) {
        RC_ASSERT(or_zero<U>(seen.peak).count() >= truth.of<U>().count());
        RC_ASSERT(or_zero<U>(seen.last_hour).count() >= truth.of<U>().count());
      });
      RC_ASSERT(or_zero<Bytes>(seen.peak).count() <= std::max(512_Mi, scaled(truth.memory, 1.015)).count());
      web.pass();
      RC_ASSERT(web.observed() == seen);
    }
  });
}

TEST_CASE("a kill calls for a limit, which is remembered for ever and binds for eight days") {
  Watched web(any_algorithm(), container("app").memory(250_Mi, 1000_Mi), 2);
  web.run(1h, constant(10_m, 200_Mi));
  CHECK(web.observed().kill_limit == none);
  web.kill();
  const Time killed = web.now;
  web.pass();
  CHECK(web.observed().kill_limit == 1200_Mi);
  CHECK(web.observed().leak_cap == 4000_Mi);
  CHECK(web.observed().peak.memory == 1000_Mi);

  SECTION("through a restart") {
    web.run(30 * day, constant(10_m, 200_Mi), 6h);
    web.restart();
    web.pass();
    CHECK(web.observed().kill_limit == 1200_Mi);
    CHECK(web.observed().kill_limit_until == killed + 8 * day);
    CHECK(web.observed().leak_cap == none);
  }
  SECTION("a kill at a lower limit replaces it only after those days") {
    const Duration later = GENERATE(1 * day, 9 * day);
    web.now += later;
    web.resize(container("app").memory(250_Mi, 500_Mi).resources, 1);
    web.kill(1);
    web.pass();
    CHECK(web.observed().kill_limit == (later == day ? 1200_Mi : 600_Mi));
  }
}

TEST_CASE("no shared limit is called for by a node's kill, a DaemonSet's pod or an eviction") {
  Watched web(Algorithm::adaptive, container("app").memory(1000_Mi, 1000_Mi));
  web.run(1h, constant(10_m, 200_Mi));
  SECTION("the node") {
    web.situation.node_out_of_memory = web.now;
    web.kill();
  }
  SECTION("a DaemonSet") {
    web.situation.daemon_set = true;
    web.kill();
  }
  SECTION("an eviction") { web.history.add_eviction(web.vpa, "app", 900_Mi, web.now); }
  web.pass();
  CHECK(web.observed().kill_limit == none);
  CHECK(web.observed().leak_cap == none);
}

TEST_CASE("one kill raises the target to its bump and no further, whatever came before") {
  Watched web(GENERATE(Algorithm::steady, Algorithm::adaptive), container("app").memory(250_Mi, 1000_Mi));
  web.vpa.mode = GENERATE(UpdateMode::recreate, UpdateMode::in_place);
  const Usage jumpy = [](std::size_t, Duration age) {
    return UsageSample{.used = {10_m, age / 1h % 2 ? 50_Mi : 500_Mi}};
  };
  web.run(GENERATE(Duration(10min), Duration(5h), Duration(3 * day)), jumpy);
  web.run(10min, constant(10_m, 1000_Mi));
  web.kill();
  web.pass();
  for (int hour = 0; hour < 30; ++hour) {
    REQUIRE(web.memory() == 1200_Mi);
    REQUIRE(web.observed().peak.memory == 1000_Mi);
    web.run(1h, jumpy);
  }
}

TEST_CASE("a day's kills call for at most four times the template's limit or the day's first") {
  const auto [first, cap] = GENERATE(table<Bytes, Bytes>({{250_Mi, 8_Gi}, {3_Gi, 12_Gi}}));
  Watched leak(Algorithm::adaptive, container("app").memory(250_Mi, first));
  const PodTemplate owners{.containers = {{"app", container("app").memory(512_Mi, 2_Gi).resources}}};
  leak.situation.pod_template = &owners;
  for (int kills = 0; kills < 30; ++kills) {
    leak.kill();
    leak.pass();
    REQUIRE(leak.memory() == leak.observed().kill_limit);
    leak.resize(container("app").memory(leak.memory(), leak.memory()).resources);
    leak.run(10min, constant(10_m, 16_Mi));
  }
  CHECK(leak.memory() == cap);
  CHECK(leak.observed().leak_cap == cap);
}

}  // namespace snug::test
