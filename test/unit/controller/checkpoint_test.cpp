#include "controller/loops/checkpoint.h"

#include <fstream>
#include <iterator>
#include <nlohmann/json.hpp>

#include "test/unit/recommender/watched.h"

namespace snug::test {
namespace {

/// Written by the last release that kept only hours, after two days at 100m and 200Mi, and a kill at 500Mi.
std::string checkpoint_without_peaks() {
  std::ifstream file("test/unit/controller/samples/checkpoint-without-peaks.json");
  REQUIRE(file.is_open());
  return {std::istreambuf_iterator<char>(file), {}};
}

StoredCheckpoint decoded_checkpoint(const std::string& text) { return decode_checkpoint(JsonDocument(text).root()); }

/// Less its copy of the status.
std::string history_annotation(const std::string& object) {
  auto history = nlohmann::json::parse(JsonDocument(object)["metadata"]["annotations"]["snug.vpa/history"].string());
  history.erase("status");
  return history.dump();
}

StoredCheckpoint restored_without_status(const std::string& object) {
  auto json = nlohmann::json::parse(object);
  json.erase("status");
  return decoded_checkpoint(json.dump());
}

}  // namespace

TEST_CASE("a checkpoint that has only hours opens whole") {
  const std::string sample = checkpoint_without_peaks();
  const StoredCheckpoint stored = decoded_checkpoint(sample);
  REQUIRE(stored.problem.empty());
  Watched web(Algorithm::adaptive, container("app").memory(2_Gi, 4_Gi));
  const Time killed = stored.checkpoint.extras.value().last_kill;
  web.now = killed + 1min;
  CHECK(history_annotation(encode_checkpoint({}, stored.checkpoint, web.now)) == history_annotation(sample));

  web.settings.min_limit_history = 2 * day;
  web.history.load(stored.checkpoint, web.now);
  web.pass();
  CHECK(web.memory() == 600_Mi);
  CHECK(web.observed() == ContainerObserved{.young = false,
                                            .peak = {none, 208_Mi},
                                            .long_history = {false, true},
                                            .kill_limit = 600_Mi,
                                            .kill_limit_until = killed + 8 * day,
                                            .leak_cap = 2000_Mi});

  web.run(day, constant(100_m, 200_Mi));
  CHECK(web.observed().peak.cpu == 150_m);
  CHECK_FALSE(web.observed().long_history.cpu);
}

TEST_CASE("peaks, runs and the kill limit are stored") {
  Watched web(Algorithm::adaptive, container("app").memory(1_Gi, 1_Gi));
  web.pods[0].owner = {"batch", "Job", "nightly-1"};
  web.run(10 * day, constant(100_m, 200_Mi));
  web.kill();
  web.observe();
  web.pods[0].phase = Phase::succeeded;
  web.pods[0].containers[0].status.terminated = {.started = noon, .finished = web.now + 1s};
  web.run(10min, constant(300_m, 100_Mi));
  Checkpoint saved = web.history.save().at(0);
  CheckpointExtras& extras = saved.extras.value();
  extras.peaks.cpu_without_peaks = 1h;
  REQUIRE(extras.peaks.runs.finished.size() == 1);

  const StoredCheckpoint stored = decoded_checkpoint(encode_checkpoint({"shop", "web"}, saved, web.now));
  CHECK(stored.checkpoint.extras == saved.extras);
}

TEST_CASE("broken peaks make a checkpoint unreadable, and are named") {
  const std::string broken = GENERATE("1", "[[1,2]]", "[[1,-2,3]]", "[1,2,3]");
  std::string text = checkpoint_without_peaks();
  text.insert(text.find(R"(\"afterKill)"), R"(\"dayPeaks\":)" + broken + ",");
  CHECK(decoded_checkpoint(text).problem == "dayPeaks is not valid");
}

TEST_CASE("a checkpoint loses nothing with its status") {
  Watched web(Algorithm::classic);
  web.run(2 * day, constant(100_m, 200_Mi));
  const std::string object = encode_checkpoint({"shop", "web"}, web.history.save().at(0), web.now);
  const StoredCheckpoint restored = restored_without_status(object);
  CHECK(restored.problem.empty());
  CHECK(restored.checkpoint == decoded_checkpoint(object).checkpoint);
  CHECK(restored.checkpoint.classic.samples == 288);
}

TEST_CASE("one that has no copy of its status gives about the same targets from its hours") {
  const std::string sample = checkpoint_without_peaks();
  const Algorithm algorithm = any_algorithm();
  const auto advice_from = [&](const StoredCheckpoint& stored) {
    REQUIRE(stored.problem.empty());
    Watched web(algorithm, container("app").memory(2_Gi, 4_Gi));
    web.now = stored.checkpoint.extras.value().last_kill + 1min;
    web.history.load(stored.checkpoint, web.now);
    web.run(10min, constant(10_m, 20_Mi), 1min);
    CHECK_FALSE(web.observed().young);
    return Totals{web.cpu(), web.memory()};
  };
  const Totals whole = advice_from(decoded_checkpoint(sample));
  const Totals restored = advice_from(restored_without_status(sample));
  CHECK(ratio(restored.cpu, whole.cpu) == Approx(1).epsilon(0.05));
  CHECK(restored.memory >= whole.memory);
  CHECK(restored.memory < 800_Mi);
}

TEST_CASE("one with neither status nor annotation is an empty history, and not upstream's") {
  const StoredCheckpoint stored = decoded_checkpoint(R"({"spec": {"containerName": "app"}, "status": {}})");
  CHECK(stored.problem.empty());
  CHECK(stored.checkpoint == Checkpoint{.container = "app", .extras = CheckpointExtras{}});
}

TEST_CASE("a checkpoint has upstream's name where it can, and else one that is valid and its own") {
  const std::string fits(249, 'a');
  CHECK(checkpoint_name(fits, "app") == fits + "-app");
  CHECK(checkpoint_name(fits + "a", "app").size() == 253);
  CHECK(checkpoint_name(fits + "a", "app") != checkpoint_name(fits + "b", "app"));
  CHECK(checkpoint_name(fits + "a", "app") != checkpoint_name(fits + "a", "db"));
  CHECK_THAT(checkpoint_name(std::string(235, 'a') + "." + std::string(17, 'b'), "app"), !Catch::Contains(".-"));
  CHECK(checkpoint_name("a-b", "c", true) != checkpoint_name("a", "b-c", true));
}

}  // namespace snug::test
