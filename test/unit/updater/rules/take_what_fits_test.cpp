#include "test/unit/updater/situations.h"

namespace snug::test {

TEST_CASE("what room a node has left goes to one pod") {
  const Scene web =
      workload(2, app).in_mode(UpdateMode::in_place).tried().with_target("app", 2_cores).with([](Scene& s) {
        s.node.requested = {15_cores, 2_Gi};
        for (Pod& pod : s.pods) {
          pod.record.refusals = {{Reason::resize_deferred, {{"app", {.requests = {2_cores}}}}, noon}};
        }
      });
  CHECK(plan(web, noon + 5min) == resizes(1, Reason::resize_deferred));
}

}  // namespace snug::test
