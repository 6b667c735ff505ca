#include "test/unit/dice.h"
#include "test/unit/recommender/watched.h"

namespace snug::test {
namespace {

std::optional<Bytes> memory_request(const Watched& web) {
  const Bytes* request = web.advice.following ? find_in(web.advice.following->memory, "app") : nullptr;
  return request != nullptr ? std::optional(*request) : none;
}

bool is_just_above(std::optional<Bytes> request, Bytes used) {
  UNSCOPED_INFO("the request is " << to_string(request.value_or(0_B)));
  return request >= used && request <= scaled(used, 1.08);
}

/// 200Mi, but 800Mi in the second replica for ten minutes on the first day.
UsageSample with_one_spike(std::size_t pod, Duration at) {
  return {.used = {100_m, pod == 1 && at == 6h ? 800_Mi : 200_Mi}};
}

Watched two_replicas(Algorithm algorithm) { return Watched(algorithm, container("app").memory(1_Gi, 2_Gi), 2); }

}  // namespace

TEST_CASE("under adaptive the memory request covers any replica's peak for eight days") {
  Watched web = two_replicas(Algorithm::adaptive);
  web.run(23h, with_one_spike);
  CHECK(memory_request(web) == none);
  web.run(7 * day, with_one_spike);
  CHECK(is_just_above(memory_request(web), 800_Mi));
  CHECK(memory_request(web) < web.memory());
  web.run(10h, with_one_spike);
  CHECK(is_just_above(memory_request(web), 200_Mi));
}

TEST_CASE("lean leaves a rare peak out, but follows use that stays higher for half an hour") {
  Watched web = two_replicas(Algorithm::lean);
  web.run(3 * day, with_one_spike, 5min);
  CHECK(is_just_above(memory_request(web), 200_Mi));
  CHECK(web.memory() > 800_Mi);
  web.run(25min, constant(100_m, 400_Mi), 5min);
  CHECK(is_just_above(memory_request(web), 200_Mi));
  web.run(5min, constant(100_m, 400_Mi), 5min);
  CHECK(is_just_above(memory_request(web), 400_Mi));

  const std::optional<Bytes> before = memory_request(web);
  web.restart();
  web.vpa.following.reset();
  web.pass();
  CHECK(memory_request(web) == before);
}

TEST_CASE("whatever the use and the sampling step, adaptive covers all that was seen and lean 95% of it") {
  const Algorithm algorithm = GENERATE(Algorithm::adaptive, Algorithm::lean);
  const int seed = GENERATE(range(1, 7));
  simulation::Dice dice(seed);
  const Duration step = dice.one_of<Duration>({2min, 5min, 10min});
  const int spiky = dice.one_of({1, 4, 20});
  std::vector<Bytes> seen;
  Watched web(algorithm);
  web.run(
      2 * day,
      [&](std::size_t, Duration) {
        seen.push_back(1_Mi * (dice.percent(spiky) ? dice.between(300, 3000) : dice.between(100, 300)));
        return UsageSample{.used = {100_m, seen.back()}};
      },
      step);
  const auto above = std::ranges::count_if(seen, [&](Bytes used) { return used > memory_request(web); });
  CAPTURE(seed);
  CHECK(above <= (algorithm == Algorithm::lean ? std::ssize(seen) / 20 : 0));
  CHECK(memory_request(web) <= scaled(std::ranges::max(seen), 1.05));
}

TEST_CASE("lean covers the peak where its bet is off") {
  Watched web = two_replicas(Algorithm::lean);
  web.run(2 * day, with_one_spike);
  REQUIRE(is_just_above(memory_request(web), 200_Mi));
  SECTION("without samples") { web.now += 11min; }
  SECTION("after an eviction") { web.history.add_eviction(web.vpa, "app", 300_Mi, web.now); }
  SECTION("in a Job") {
    for (Pod& each : web.pods) {
      each.owner = OwnerRef{"batch", "Job", "web"};
    }
  }
  web.pass();
  CHECK(is_just_above(memory_request(web), 800_Mi));
}

TEST_CASE("the request covers the limit that a kill hit, and a DaemonSet's busiest pod") {
  Watched web = two_replicas(Algorithm::adaptive);
  web.run(2 * day, constant(100_m, 200_Mi));
  web.kill();
  web.pass();
  CHECK(memory_request(web) == 2_Gi);

  Watched agents(Algorithm::adaptive, container("app").memory(1_Gi, 2_Gi), 20);
  agents.situation.daemon_set = true;
  agents.run(25h, [](std::size_t pod, Duration) { return UsageSample{.used = {100_m, pod == 0 ? 110_Mi : 100_Mi}}; });
  CHECK(is_just_above(memory_request(agents), 110_Mi));
}

TEST_CASE("no memory request is published where a raise is not free, or under steady and classic") {
  const auto request_of = [](Algorithm algorithm, const Container& app, UpdateMode mode) {
    Watched web(algorithm, app);
    web.vpa.mode = mode;
    web.run(25h, constant(100_m, 200_Mi));
    return memory_request(web);
  };
  const ContainerBuilder app = container("app").memory(1_Gi, 2_Gi);
  CHECK(request_of(Algorithm::adaptive, app, UpdateMode::in_place) != none);
  CHECK(request_of(Algorithm::lean, app.restarts_on(Resource::memory), UpdateMode::in_place) == none);
  CHECK(request_of(Algorithm::lean, app, UpdateMode::recreate) == none);
  CHECK(request_of(Algorithm::steady, app, UpdateMode::in_place) == none);
  CHECK(request_of(Algorithm::classic, app, UpdateMode::in_place) == none);
}

TEST_CASE("the least request is 32Mi and 10m, unless a flag or the policy gives another") {
  Watched web(Algorithm::adaptive);
  web.settings.pod_min_mebibytes = 250;
  web.settings.pod_min_millicores = 25;
  web.run(25h, constant(1_m, 5_Mi));
  CHECK(Amounts{web.following(), memory_request(web)} == Amounts{10_m, 32_Mi});
  CHECK(web.app().target == Amounts{25_m, 250_Mi});
  SECTION("flags") { web.settings.pod_min_given = {true, true}; }
  SECTION("minAllowed") { web.vpa.policies = {policy().at_least(25_m).at_least(250_Mi)}; }
  web.pass();
  CHECK(Amounts{web.following(), memory_request(web)} == Amounts{25_m, 250_Mi});
}

TEST_CASE("what a runtime may commit binds the target and the start, and not the request") {
  Watched web(Algorithm::adaptive, container("app").memory(4_Gi, 4_Gi).cpu(1_cores).jvm(2_Gi));
  web.run(25h, constant(100_m, 900_Mi));
  CHECK(is_just_above(memory_request(web), 900_Mi));
  CHECK(web.advice.following.value().memory_to_start.at("app") == 2560_Mi);
  CHECK(web.memory() == 2560_Mi);
}

}  // namespace snug::test
