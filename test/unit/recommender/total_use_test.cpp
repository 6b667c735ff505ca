#include "test/unit/recommender/watched.h"

namespace snug::test {

TEST_CASE("lean publishes the highest use of all replicas together, once it has a week of it") {
  Watched web(Algorithm::lean, container("app").cpu(1_cores).memory(1_Gi), 2);
  web.vpa.policies = {policy().turned_off()};
  // The replicas take turns, so the sum of their peaks would be 1800m.
  const Usage in_turns = [](std::size_t pod, Duration age) {
    return UsageSample{.used = {static_cast<std::size_t>(age / 1h % 2) == pod ? 900_m : 100_m, 100_Mi}};
  };
  web.run(7 * day - 1h, in_turns);
  CHECK(web.advice.observed.totals.empty());
  web.restart();
  web.run(2h, in_turns);
  CHECK(web.advice.observed.totals.at("app") == Amounts{1010_m, 202_Mi});

  web.pods.push_back(pod(container("app")).named("third").running());
  web.run(1h, constant(500_m, 100_Mi));
  web.pods.back().deleting = true;
  web.run(7 * day, constant(100_m, 100_Mi), 2h);
  CHECK(web.advice.observed.totals.at("app") == Amounts{1515_m, 303_Mi});
  web.run(3 * day, constant(100_m, 100_Mi), 2h);
  CHECK(web.advice.observed.totals.at("app") == Amounts{202_m, 202_Mi});

  web.settings.algorithm = Algorithm::adaptive;
  CHECK(web.pass().observed.totals.empty());
}

TEST_CASE("in the past, only pods that ran at the same time add up") {
  Watched web(Algorithm::lean);
  web.observe();
  std::vector<UsageSeries> past(4);
  for (int hour = 8 * 24; hour > 0; --hour) {
    for (const int pod : {0, 1}) {
      past[pod + (hour < 50 ? 2 : 0)].push_back({noon - hour * 1h, {300_m, 100_Mi}});
    }
  }
  web.history.add_past(web.vpa, "app", past);
  CHECK(web.pass().observed.totals.at("app") == Amounts{606_m, 202_Mi});
}

}  // namespace snug::test
