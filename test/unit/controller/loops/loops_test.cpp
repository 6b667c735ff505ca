#include "controller/loops/conditions.h"
#include "controller/loops/key_queue.h"
#include "controller/loops/recent_usage.h"
#include "controller/loops/recommendation_status.h"
#include "test/unit/builders.h"

namespace snug::test {
namespace {

using namespace std::chrono_literals;

std::vector<std::string> types_of(const std::vector<Condition>& conditions) {
  const auto types = std::views::transform(conditions, &Condition::type);
  return {types.begin(), types.end()};
}

TEST_CASE("a role replaces only its own conditions, and keeps the time of one that is still true") {
  const std::vector<Condition> current{{.type = "UpdatePaused", .status = "True", .changed = noon},
                                       {.type = "UpdateQuota", .status = "True", .changed = noon},
                                       {.type = "UpdateAvailable", .status = "True"},
                                       {.type = "RecommendationProvided", .status = "True"}};
  const auto own = conditions_for(Author::updater, {{Reason::quota, "a", "2Gi left"}, {Reason::quota, "b"}});
  const auto next = replace_conditions(current, Author::updater, own, noon + 1h);
  REQUIRE(types_of(next) == std::vector<std::string>{"RecommendationProvided", "UpdateAvailable", "UpdateQuota"});
  CHECK(next[2].changed == noon);
  CHECK_THAT(next[2].message, Catch::Contains("a and 1 more: 2Gi left") && Catch::EndsWith("Raise the quota."));
}

TEST_CASE("a new target is worth a write, and a creeping bound is not") {
  const Recommendation published = vpa().with_target("app", 1000_m).recommendation;
  Recommendation next = published;
  next["app"].upper_bound.cpu = 1040_m;
  CHECK_FALSE(differs_enough(published, next));
  next["app"].upper_bound.cpu = 1060_m;
  CHECK(differs_enough(published, next));
  CHECK(differs_enough(published, vpa().with_target("app", 1001_m).recommendation));
  CHECK(differs_enough(published, {}));
}

TEST_CASE("one LowConfidence condition names every young container, and is the recommender's to remove") {
  const RecommenderState state{
      .has_recommendation = true,
      .has_pods = true,
      .findings = {{Reason::low_confidence, "app", "3h left"}, {Reason::low_confidence, "log", "20h left"}}};
  const auto young = replace_conditions({}, Author::recommender, recommender_conditions(state), noon);
  REQUIRE(types_of(young) == std::vector<std::string>{"LowConfidence", "RecommendationProvided"});
  CHECK(young[0].status == "True");
  CHECK_THAT(young[0].message, Catch::Contains("app: 3h left; log: 20h left"));
  auto later = young;
  later[0].message = "app: 2h left";
  CHECK(same_but_for_time_left(young, later));
  later[1].message = "another";
  CHECK_FALSE(same_but_for_time_left(young, later));
  CHECK(replace_conditions(young, Author::updater, {}, noon) == young);
  CHECK(replace_conditions(young, Author::recommender, {}, noon).empty());
}

TEST_CASE("while stored history is missing nothing falls, and the container is young unless it is on its way") {
  const Vpa published =
      vpa().with_target("app", 1_Gi).with_a_week_of("app", 800_Mi).observing("app", [](ContainerObserved& seen) {
        seen.kill_limit = 2_Gi;
      });
  const Vpa fresh = vpa().with_target("app", 250_Mi).with_a_day_of("app", 100_Mi);
  Advice advice{.recommendation = fresh.recommendation, .observed = *fresh.observed};
  const bool expected_soon = GENERATE(false, true);
  make_up_for_missing_history(advice, published, "app", expected_soon);
  const ContainerObserved& seen = advice.observed.containers.at("app");
  CHECK(advice.recommendation == published.recommendation);
  CHECK(std::pair(seen.peak.memory, seen.kill_limit) == std::pair(std::optional(800_Mi), std::optional(2_Gi)));
  CHECK(seen.young == !expected_soon);
  CHECK(seen.long_history.memory == expected_soon);
  CHECK(advice.notes.size() == (expected_soon ? 0 : 1));
}

TEST_CASE("a workload's CPU peak lasts an hour, outlives its pod, and is unknown without fresh samples") {
  RecentUsage usage(5min);
  const Key web{"shop", "web"};
  const Time began = noon + GENERATE(0min, 9min);
  usage.add(web, pod(container("app")).named("leader"), "app", {.at = began, .used = {.cpu = 1500_m}}, began);
  Time at = began;
  for (; at <= began + 70min; at += 1min) {
    usage.add(web, pod(container("app")).named("follower"), "app", {.at = at, .used = {.cpu = 10_m}}, at);
    usage.drop_stale(at);
    CHECK((at > began + 1h || usage.cpu_peaks_of(web, at).at("app") == 1500_m));
  }
  CHECK(usage.cpu_peaks_of(web, at).at("app") == 10_m);
  CHECK(usage.cpu_peaks_of(web, at + 6min).empty());
  CHECK(usage.cpu_peaks_of({"shop", "other"}, at).empty());
}

TEST_CASE("recent usage") {
  RecentUsage usage(5min);
  const Pod web = pod(container("app"));
  const auto add = [&](Time sampled, Bytes used, Time received) {
    usage.add({"shop", "web"}, web, "app", {.at = sampled, .used = {.memory = used}}, received);
  };

  SECTION("keeps a peak for one to two windows") {
    add(noon, 900_Mi, noon);
    for (Time at = noon + 1min; at <= noon + 10min; at += 1min) {
      CHECK(usage.memory_of(web, at).at("app").peak == 900_Mi);
      add(at, 100_Mi, at);
    }
    CHECK(usage.memory_of(web, noon + 10min).at("app").peak == 100_Mi);
  }
  SECTION("goes stale for good when the source repeats itself") {
    for (Time at = noon; at < noon + 1h; at += 1min) {
      add(noon, 100_Mi, at);
      usage.drop_stale(at);
      CHECK(usage.memory_of(web, at).empty() == (at > noon + 5min));
    }
  }
  SECTION("does not mind a clock that is minutes off") {
    add(noon + GENERATE(-8min, 8min), 100_Mi, noon);
    CHECK(usage.memory_of(web, noon + 5min).size() == 1);
    CHECK(usage.memory_of(web, noon + 6min).empty());
  }
  SECTION("takes zero for unknown") {
    add(noon, 0_B, noon);
    CHECK(usage.memory_of(web, noon).empty());
  }
}

Task<Next> note(std::vector<std::string>& handled, Key key) {
  handled.push_back(key.name);
  co_await yield();
  if (key.name == "broken") {
    throw std::runtime_error("a bad object");
  }
  co_return Next{};
}

TEST_CASE("the queue takes each key once, urgent ones first, and survives a handler that throws") {
  EventLoop loop;
  std::vector<std::string> handled;
  KeyQueue queue(loop.executor(), 1, [&](Key key) { return note(handled, std::move(key)); });
  for (const char* name : {"a", "broken", "a", "b", "killed"}) {
    queue.add({.name = name});
  }
  queue.add({.name = "killed"}, Urgency::urgent);
  loop.run(queue.settle(1min));
  handled.erase(std::remove(std::ranges::find(handled, "broken") + 1, handled.end(), "broken"), handled.end());
  CHECK(handled == std::vector<std::string>{"killed", "a", "broken", "b"});
}

}  // namespace
}  // namespace snug::test
