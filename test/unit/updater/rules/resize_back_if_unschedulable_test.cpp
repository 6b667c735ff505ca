#include "test/unit/updater/situations.h"

namespace snug::test {

TEST_CASE("a pod that snug made too large to schedule goes back, unless a declared node would hold it") {
  const Scene web =
      workload(2, app).with_target("app", 8_cores).in_mode(UpdateMode::initial).with_first_pod([](Pod& p) {
        p = pod(app.cpu(8_cores)).named("new");
        p.record = {.original = {{"app", app.resources}}, .intended = sizes_of(p)};
        p.unschedulable_since = noon;
      });
  CHECK(new_size(plan(web, noon)) == app.resources);
  CHECK(plan(web.with([](Scene& s) { s.surroundings.declared_nodes = {{32_cores, 64_Gi}}; }), noon) == changes_nothing);
}

}  // namespace snug::test
