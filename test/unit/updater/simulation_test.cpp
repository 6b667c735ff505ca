#include <catch2/catch.hpp>
#include <map>

#include "test/unit/updater/simulation/histories.h"

namespace snug::simulation {
namespace {

/// A failure shows the whole history, run again from its seed.
std::string story_of(int seed) {
  std::string story;
  random_history(seed, Sabotage::none, &story);
  return story;
}

}  // namespace

TEST_CASE("in random histories the PDB holds, no limit goes below usage, InPlace never evicts, and all settles") {
  std::map<std::string, std::vector<int>> seeds_by_violation;
  std::map<std::string, int> histories_with;
  for (int seed = 1; seed <= histories_to_run(); ++seed) {
    const auto [violation, tally, plans] = random_history(seed);
    if (!violation.empty()) {
      seeds_by_violation[violation].push_back(seed);
    }
    histories_with["a resize"] += std::min(tally.resizes, 1);
    histories_with["a restart"] += std::min(tally.restarts, 1);
    histories_with["an eviction"] += std::min(tally.evictions, 1);
    histories_with["a refused drain"] += std::min(tally.drains_refused, 1);
    histories_with["a deferred resize"] += std::min(tally.deferrals, 1);
    histories_with["a kill"] += std::min(tally.kills, 1);
  }
  for (const auto& [violation, seeds] : seeds_by_violation) {
    FAIL_CHECK(violation << " in " << seeds.size() << " histories; seed " << seeds.front() << ":\n"
                         << story_of(seeds.front()));
  }
  for (const auto& [what, histories] : histories_with) {
    INFO("histories with " << what);
    CHECK(histories > histories_to_run() / 20);
  }
}

TEST_CASE("the simulation catches a broken budget check") {
  const Sabotage sabotage = GENERATE(Sabotage::pdb_unseen, Sabotage::one_too_many, Sabotage::never_reserves);
  int caught = 0;
  for (int seed = 1; seed <= 100; ++seed) {
    caught += random_history(seed, sabotage).violation == "the PDB is exceeded" ? 1 : 0;
  }
  CHECK(caught > 0);
}

TEST_CASE("following the load through days and nights on full nodes never ends in an eviction") {
  for (int seed = 1; seed <= histories_to_run() / 500 + 1; ++seed) {
    CAPTURE(seed);
    const Tally tally = days_and_nights(seed, true).tally;
    CHECK(tally.deferrals > 0);
    CHECK(tally.evictions == 0);
    CHECK(tally.restarts == 0);
  }
  // The same swings in the target itself do.
  CHECK(days_and_nights(1, false).tally.evictions > 0);
}

TEST_CASE("a kill that collides with a resize is answered at once") {
  int collisions = 0;
  for (int seed = 1; seed <= histories_to_run(); ++seed) {
    const Result result = kill_during_resize(seed);
    std::string story;
    if (!result.violation.empty()) {
      kill_during_resize(seed, &story);
    }
    CAPTURE(seed, story);
    REQUIRE(result.violation == "");
    collisions += result.tally.kills > 0 && result.tally.resizes > 1 ? 1 : 0;
  }
  CHECK(collisions > histories_to_run() / 2);
}

}  // namespace snug::simulation
