#include "test/unit/updater/situations.h"

namespace snug::test {

TEST_CASE("a pod whose record cannot be read is left as it is, and stops no other") {
  const Scene web = workload(2, app).tried().with_target("app", 300_m).killed(noon).with_first_pod([](Pod& pod) {
    pod.record_problem = "it has version 99";
  });
  const Plan next = plan(web, noon);
  REQUIRE(next.actions.size() == 1);
  CHECK(next.actions.front().pod.name == "web-1");
  CHECK(std::ranges::count(next.holds, Reason::state_unreadable, &Hold::reason) == 1);
}

}  // namespace snug::test
