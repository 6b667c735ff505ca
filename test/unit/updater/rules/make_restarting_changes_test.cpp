#include "test/unit/updater/situations.h"

namespace snug::test {

TEST_CASE("a raise that would restart a container which is serving again is a disruption") {
  const Scene before = workload(3, small_app.restarts_on(Resource::memory)).with_target("app", 250_Mi);
  const Scene web = before.killed(noon).restarted(noon + 5s);
  CHECK(plan(web, pdb_allowing(0), noon + 5min) == waits(Reason::pdb_exhausted));
  CHECK(plan(web, pdb_allowing(1), noon + 5min) == restarts(1));
}

TEST_CASE("a restarting resize waits while the PDB allows no disruption") {
  CHECK(plan(restarting(3), pdb_allowing(0), noon) == waits(Reason::pdb_exhausted));
}

TEST_CASE("a restarting resize takes one disruption from the PDB") {
  const Plan next = plan(restarting(6), pdb_allowing(2), noon);
  REQUIRE(next == restarts(1));
  CHECK(next.actions.front().pdb_entry == PdbEntry{{"shop", "web"}, "", 1, noon});
}

}  // namespace snug::test
