#include <array>

#include "recommender/histogram.h"
#include "test/unit/recommender/watched.h"

namespace snug::test {

TEST_CASE("classic has upstream's bucket edges") {
  const std::array cpu{11, 23, 35, 49, 63, 78, 93, 109};
  const std::array used{5, 15, 25, 35, 45, 60, 70, 90};
  for (std::size_t bucket = 0; bucket < cpu.size(); ++bucket) {
    Watched web(Algorithm::classic);
    web.run(1min, constant(Millicores(used.at(bucket)), 1_Mi), 1min);
    CHECK(web.cpu() == Millicores(cpu.at(bucket)));
  }
  const std::array memory{11500000, 23574998, 36253748, 49566436};
  for (std::size_t bucket = 0; bucket < memory.size(); ++bucket) {
    Watched web(Algorithm::classic);
    web.run(1min, constant(1_m, Bytes(used.at(bucket)) * 1'000'000), 1min);
    CHECK(web.memory() == Bytes(memory.at(bucket)));
  }
}

TEST_CASE("flags may give the percentiles in any order") {
  Histogram histogram(Resource::cpu, 24h);
  for (const double cores : {0.005, 0.025, 0.045, 0.07}) {
    histogram.add(cores, 1, noon);
  }
  const auto [low, middle, high] = histogram.percentiles({0, 0.5, 1});
  CHECK((low < middle && middle < high));
  CHECK(histogram.percentiles({1, 0.5, 0}) == std::array{high, middle, low});
  CHECK(histogram.percentiles({0.5, 0.5, 0.25}) == std::array{middle, middle, low});
}

TEST_CASE("classic gives upstream's bounds after a steady day") {
  Watched web(Algorithm::classic);
  web.run(1min, constant(1_cores, 1_Gi), 1min);
  CHECK(web.app().lower_bound == Amounts{0_m, 0_B});
  CHECK(web.app().upper_bound == Amounts{100'000'000'000'000_m, 100'000'000'000'000_B});

  web.run(day, constant(1_cores, 1_Gi), 1min);
  CHECK(web.app().lower_bound == Amounts{1165_m, 1236186166_B});
  CHECK(web.app().target == Amounts{1168_m, 1238659775_B});
  CHECK(web.app().upper_bound == Amounts{2336_m, 2477319550_B});
  CHECK_FALSE(web.advice.following);
}

TEST_CASE("a memory window that opens with zero still takes later samples") {
  Watched web(Algorithm::classic);
  web.run(1min, constant(1_m, 0_B), 1min);
  web.run(1min, constant(1_m, 1_Gi), 1min);
  CHECK(web.memory() == 1238659775_B);
}

TEST_CASE("classic bumps from the request, never the limit, and not twice from one size") {
  Watched web(Algorithm::classic, container("app").memory(256_Mi, 2_Gi));
  web.run(1h, constant(1_m, 200_Mi));
  Watched same(Algorithm::classic);
  same.run(1h, constant(1_m, 356_Mi));
  for (int kills = 0; kills < 3; ++kills) {
    web.kill();
    web.pass();
    CHECK(web.memory() == same.memory());
  }
}

TEST_CASE("the pod's minimum is shared by the containers that are not off") {
  Watched web(Algorithm::classic);
  web.settings.pod_min_millicores = 100;
  web.settings.pod_min_mebibytes = 250;
  web.pods = {pod({container("setup").init(), container("mesh").native_sidecar(), container("app"), container("b"),
                   container("c"), container("off")})
                  .running()};
  web.vpa.policies = {policy("off").turned_off()};
  web.run(1min, constant(1_m, 1_Mi), 1min);
  CHECK(web.advice.recommendation.size() == 4);
  CHECK(web.app().target == Amounts{33_m, 87381333_B});
  CHECK(web.advice.recommendation.at("mesh").target == web.app().target);
}

TEST_CASE("flags and the policy shape every algorithm's numbers") {
  Watched web(Algorithm::classic);
  web.run(1h, constant(1_cores, 1_Gi));

  SECTION("rounding") {
    web.settings.round_to = {.cpu = 100_m, .memory = 128_Mi};
    CHECK(web.pass().recommendation.at("app").uncapped_target == Amounts{1200_m, 1280_Mi});
  }
  SECTION("two decimals") {
    web.settings.humanize_memory = true;
    web.pass();
    CHECK(web.memory() == Quantity::parse("1.15Gi")->as<Bytes>());
  }
  SECTION("whole cores need the flag and the annotation") {
    web.vpa.integer_cpu = {"app"};
    web.pass();
    CHECK(web.cpu() == 1168_m);
    web.settings.integer_cpu = true;
    web.pass();
    CHECK(web.cpu() == 2_cores);
  }
  SECTION("the global maximum fills in where the policy has none") {
    web.settings.container_max = {.cpu = 100_m, .memory = 512_Mi};
    web.vpa.policies = {policy().at_least(2_cores).at_most(3_cores)};
    web.pass();
    CHECK(web.app().target == Amounts{2_cores, 512_Mi});
    CHECK(web.app().lower_bound.cpu == 2_cores);
    CHECK(web.app().upper_bound == Amounts{3_cores, 512_Mi});
    CHECK(web.app().uncapped_target == Amounts{1168_m, 1238659775_B});
  }
  SECTION("controlled resources") {
    web.vpa.policies = {policy().controls_only(Resource::cpu)};
    web.pass();
    CHECK(web.app().target == Amounts{1168_m, none});
  }
}

TEST_CASE("classic forgets by half-lives, across any number of them") {
  Watched web(Algorithm::classic);
  web.run(150 * day, constant(2_cores, 2_Gi), 12h);
  web.run(2 * day, constant(1_cores, 1_Gi), 1h);
  CHECK(web.memory() > 2_Gi);
  web.run(4 * day, constant(1_cores, 1_Gi), 1h);
  CHECK(web.app().target == Amounts{1168_m, 1238659775_B});
}

}  // namespace snug::test
