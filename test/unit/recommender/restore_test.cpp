#include "model/kill.h"
#include "test/unit/recommender/watched.h"

namespace snug::test {
namespace {

/// A backup of three busy days, and a new history that has begun an hour after it.
struct Restored : Watched {
  explicit Restored(Algorithm algorithm) : Watched(algorithm, container("app").cpu(10_m).memory(16_Mi, 2_Gi)) {
    run(3 * day, constant(900_m, 1_Gi));
    backup = history.save().at(0);
    history = History(settings);
    vpa.recommendation.clear();
    vpa.observed.reset();
    now += 1h;
  }

  Checkpoint backup;
};

}  // namespace

TEST_CASE("a checkpoint that comes late adds to the history that has begun, and only once") {
  Restored web(any_algorithm());
  web.run(GENERATE(20min, 300min), constant(20_m, 50_Mi));
  REQUIRE(web.observed().young);
  const Checkpoint own = web.history.save().at(0);

  web.history.load(web.backup, web.now);
  web.pass();
  CHECK_FALSE(web.observed().young);
  CHECK(web.cpu() > 900_m);
  CHECK(web.memory() > 1_Gi);
  const Checkpoint both = web.history.worth_saving(web.now).at(0);
  CHECK(both.classic.samples == own.classic.samples + web.backup.classic.samples);
  CHECK(both.extras->peaks.sampled.cpu == own.extras->peaks.sampled.cpu + web.backup.extras->peaks.sampled.cpu);

  for (const Checkpoint& again : {web.backup, own, both}) {
    web.history.load(again, web.now);
    CHECK(web.history.save().at(0) == both);
  }
}

TEST_CASE("a peak and a kill from before the checkpoint came are kept") {
  Restored web(Algorithm::adaptive);
  web.run(20min, constant(3_cores, 1500_Mi));
  web.kill();
  const ContainerObserved before = web.pass().observed.containers.at("app");

  web.history.load(web.backup, web.now);
  web.pass();
  CHECK(web.observed().peak.cpu >= 3_cores);
  CHECK(web.observed().kill_limit == before.kill_limit);
  CHECK(web.memory() >= bumped(2_Gi, {}, web.settings));
}

TEST_CASE("time that both histories cover counts once") {
  Watched old(Algorithm::steady);
  old.run(10h, constant(100_m, 1_Gi));
  Watched web(Algorithm::steady);
  web.now += 6h;
  web.run(8h, constant(100_m, 100_Mi));

  web.history.load(old.history.save().at(0), web.now);
  const CheckpointExtras both = web.history.save().at(0).extras.value();
  CHECK(both.peaks.sampled.memory == 14h - 10min);
  REQUIRE(both.week.memory_peaks.size() == 14);
  CHECK(both.week.memory_peaks[10] == to_log(units_of(1_Gi)));
  CHECK(both.week.memory_peaks[11] == to_log(units_of(100_Mi)));
}

TEST_CASE("until the checkpoint comes, the limit that the restored VPA says a kill called for stands") {
  Restored web(Algorithm::adaptive);
  web.vpa.observed = {.containers = {{"app", {.young = false, .kill_limit = 3_Gi, .kill_limit_until = web.now + day}}}};
  web.run(1h, constant(20_m, 50_Mi));
  CHECK(web.observed().young);
  CHECK(web.observed().kill_limit == 3_Gi);
}

}  // namespace snug::test
