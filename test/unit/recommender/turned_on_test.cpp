#include "model/turned_on.h"

#include "test/unit/recommender/watched.h"

namespace snug::test {

TEST_CASE("mode Off keeps the target for costly changes, and foretells the advice of mode InPlace") {
  const Algorithm algorithm = any_algorithm();
  const Usage daily = [](std::size_t, Duration since) {
    return UsageSample{.used = {since % day < 8h ? 900_m : 200_m, 1_Gi + 1_Mi * (since % day / 10min)}};
  };
  Watched off(algorithm);
  Watched in_place(algorithm);
  Watched recreate(algorithm);
  off.vpa.mode = UpdateMode::off;
  in_place.vpa.mode = UpdateMode::in_place;
  recreate.vpa.mode = UpdateMode::recreate;
  for (int hours = 0; hours < 9 * 24; hours += 6) {
    for (Watched* each : {&off, &in_place, &recreate}) {
      each->run(6h, daily);
    }
    REQUIRE(off.app() == recreate.app());
    REQUIRE(target_of(turned_on(off.vpa), "app") == in_place.app().target);
    REQUIRE(off.advice.following == in_place.advice.following);
  }
  CHECK((off.memory() > in_place.memory()) == (algorithm != Algorithm::classic));
}

TEST_CASE("the targets that mode Off foretold stay on record until the status has them") {
  Watched web(Algorithm::adaptive);
  web.vpa.mode = UpdateMode::off;
  web.vpa.generation = web.vpa.observed_generation = 1;
  web.run(8 * day, constant(200_m, 1_Gi));
  const std::optional<Bytes> foretold = web.observed().target_once_on.memory;
  REQUIRE(foretold);

  web.vpa = turned_on(web.vpa);
  ++web.vpa.generation;
  web.pass();
  CHECK(web.memory() == foretold);
  CHECK(web.observed().target_once_on.memory == foretold);

  ++web.vpa.observed_generation;
  web.pass();
  CHECK(web.memory() == foretold);
  CHECK(web.observed().target_once_on == Amounts{});
}

}  // namespace snug::test
