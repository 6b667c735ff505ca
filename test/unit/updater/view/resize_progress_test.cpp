#include "test/unit/updater/situations.h"

namespace snug::test {

TEST_CASE("a raise by someone else is that pod's floor for a day") {
  const Scene web = planned(growing().applied(), noon + 2s).with_first_pod([](Pod& pod) {
    pod.containers.front().resources.requests.cpu = 4_cores;
  });
  const Scene seen = planned(web.applied(), noon + 1h);
  CHECK(plan(seen, noon + 24h) == waits(Reason::floor));
  CHECK(plan(seen, noon + 25h) == resizes(1));
}

TEST_CASE("the condition of an earlier resize says nothing about this one") {
  const Scene web = growing().answered(Answer::infeasible).with_first_pod([](Pod& pod) { ++pod.generation; });
  CHECK(plan(web, noon + 1min) == waits(Reason::resize_under_way));
}

}  // namespace snug::test
