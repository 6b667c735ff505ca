#include "controller/loops/checkpoint.h"

#include <fstream>
#include <iterator>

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

std::string history_annotation(const std::string& object) {
  return JsonDocument(object)["metadata"]["annotations"]["snug.vpa/history"].string();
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

}  // namespace snug::test
