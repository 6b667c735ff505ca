#include "test/unit/updater/situations.h"

namespace snug::test {

namespace {

/// Its target is one core, and it has followed the load down to 200m.
Scene at_night() {
  return settled(
      workload(1, app.cpu(2_cores, 4_cores)).tried().with_target("app", 1_cores).with_history().with([](Scene& s) {
        s.vpa.following = {{{"app", 200_m}}, noon + 2h};
      }),
      noon);
}

}  // namespace

TEST_CASE("a request that followed the load down returns to the target when the mode changes, once") {
  const UpdateMode mode = GENERATE(UpdateMode::off, UpdateMode::initial, UpdateMode::recreate);
  REQUIRE(has_leftovers(at_night().pods.front()));
  const Scene web = settled(at_night().in_mode(mode), noon + 1min);
  CHECK(size_in(web) == app.cpu(1_cores, 4_cores).resources);
  CHECK_FALSE(has_leftovers(web.pods.front()));
  CHECK(plan(web.with_target("app", 3_cores), noon + 2min) == changes_nothing);
}

TEST_CASE("it returns too when the VPA is deleted, or no longer covers the container") {
  const Scene deleted = at_night().with([](Scene& s) {
    s.vpa = vpa(UpdateMode::off);
    s.vpa_deleted = true;
  });
  CHECK(new_size(plan(deleted, noon + 1min)).requests.cpu == 1_cores);
  CHECK_FALSE(plan(deleted, noon + 1min).record);
  CHECK(new_size(plan(at_night().with_policy(policy().turned_off()), noon + 1min)).requests.cpu == 1_cores);
}

TEST_CASE("a request that followed the load up stays, and is forgotten") {
  const Scene web = at_night().with_target("app", 100_m).in_mode(UpdateMode::off);
  CHECK(plan(web, noon + 1min) == changes_nothing);
  CHECK_FALSE(has_leftovers(planned(web, noon + 1min).pods.front()));
}

}  // namespace snug::test
