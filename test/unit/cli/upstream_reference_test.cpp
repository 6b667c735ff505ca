#include <cmath>
#include <cstdlib>
#include <fstream>

#include "cli/replay/trace_file.h"
#include "controller/loops/checkpoint.h"
#include "test/unit/recommender/watched.h"

namespace snug::test {
namespace {

/// One container with no kills, and CPU rounded up to millicores.
void feed(Watched& web, const replay::Row& row) {
  web.now = row.at;
  web.observe();
  const Amounts used{Millicores(static_cast<std::int64_t>(std::ceil(row.cores * 1000 - 1e-6))),
                     Bytes(static_cast<std::int64_t>(std::ceil(row.bytes)))};
  web.history.add_sample(web.vpa, {.uid = web.pods.front().uid}, "app", {.at = row.at, .used = used});
  web.publish();
}

void check_bounds(const ContainerRecommendation& ours, Json theirs) {
  const auto at = [&](std::size_t index) {
    return Amounts{Millicores(theirs["cpuMillicores"].items().at(index).integer().value()),
                   Bytes(theirs["memoryBytes"].items().at(index).integer().value())};
  };
  CHECK(ours.lower_bound == at(0));
  CHECK(ours.target == at(1));
  CHECK(ours.upper_bound == at(2));
}

void check_checkpoint(const ClassicCheckpoint& ours, Json status) {
  const JsonDocument object(R"({"spec":{"containerName":"app"},"status":)" + status.dump() + "}");
  const ClassicCheckpoint theirs = decode_checkpoint(object.root()).checkpoint.classic;
  CHECK(ours.samples == theirs.samples);
  CHECK(ours.first_sample == theirs.first_sample);
  CHECK(ours.last_sample == theirs.last_sample);
  for (const auto histogram : {&ClassicCheckpoint::cpu, &ClassicCheckpoint::memory}) {
    CHECK((ours.*histogram).reference == (theirs.*histogram).reference);
    CHECK((ours.*histogram).weights == (theirs.*histogram).weights);
    CHECK((ours.*histogram).total_weight == Approx((theirs.*histogram).total_weight).epsilon(1e-9));
  }
}

}  // namespace

// Hidden, so that CTest can run it on its own and report it as skipped where the traces are missing.
TEST_CASE("classic reproduces upstream's recorded output", "[.reference]") {
  const char* given = std::getenv("SNUG_REFERENCE");
  REQUIRE(given != nullptr);
  const std::filesystem::path file = given;
  std::ifstream lines(file);
  int series = 0;
  for (std::string line; std::getline(lines, line); ++series) {
    const JsonDocument expected(line);
    const auto rows = replay::read_trace(file.parent_path() / expected["trace"].string()).rows;
    Watched web(Algorithm::classic);
    web.settings.pod_min_millicores = RecommenderSettings{}.pod_min_millicores;
    web.settings.pod_min_mebibytes = RecommenderSettings{}.pod_min_mebibytes;
    std::size_t fed = 0;
    const auto feed_until = [&](std::size_t count) {
      for (; fed < count; ++fed) {
        feed(web, rows.at(fed));
      }
    };
    for (const Json point : expected["after"].items()) {
      feed_until(point["rows"].integer().value());
      INFO(expected["trace"].text() << " after " << fed << " rows");
      check_bounds(web.app(), point);
    }
    feed_until(rows.size());
    INFO(expected["trace"].text());
    check_checkpoint(web.history.save().at(0).classic, expected["checkpointStatus"]);
  }
  CHECK(series > 0);
}

}  // namespace snug::test
