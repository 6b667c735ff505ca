#include "test/unit/updater/situations.h"

namespace snug::test {

TEST_CASE("each mode brings a change in its own way") {
  const Scene web = workload(2, app).tried().with_target("app", 300_m);
  CHECK(plan(web.in_mode(UpdateMode::off), noon) == changes_nothing);
  CHECK(plan(web.in_mode(UpdateMode::initial), noon) == changes_nothing);
  CHECK(plan(web.in_mode(UpdateMode::recreate), noon) == evicts(1));
  CHECK(plan(web.in_mode(UpdateMode::automatic), noon) == evicts(1));
  CHECK(plan(web.in_mode(UpdateMode::in_place_or_recreate), noon) == resizes(2));
  CHECK(plan(web.in_mode(UpdateMode::in_place), noon) == resizes(2));
}

TEST_CASE("the free part goes out while the restart waits") {
  const Scene web = workload(1, app.restarts_on(Resource::memory)).with_target("app", 300_m, 2_Gi);
  CHECK(new_size(plan(web, noon)) == app.cpu(300_m).resources);
}

TEST_CASE("while a container is young it grows and does not shrink; then its requests fall and its limits stay") {
  const Scene web = workload(2, roomy).tried().with_target("app", 25_m, 250_Mi);
  CHECK(plan(web.young(), noon) == waits(Reason::low_confidence));
  CHECK(plan(web.young().in_mode(UpdateMode::recreate), noon + 24h) == waits(Reason::low_confidence));
  CHECK(size_in(planned(web.young().with_target("app", 2_Gi), noon)) == roomy.memory(2_Gi, 4_Gi).resources);
  CHECK(size_in(planned(web.with_history(), noon)) == roomy.cpu(25_m, 2_cores).memory(250_Mi, 4_Gi).resources);
}

TEST_CASE("a workload at rest has no action, and changes no record") {
  const Plan next = plan(settled(workload(3, roomy).tried().with_target("app", 25_m).with_history(), noon), noon + 1h);
  CHECK(next.actions.empty());
  CHECK_FALSE(next.record);
}

}  // namespace snug::test
