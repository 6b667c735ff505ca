#include "test/unit/updater/situations.h"

namespace snug::test {

TEST_CASE("a pod that snug made too large to schedule goes back, once a node has had its time") {
  const Scene web =
      workload(2, app).with_target("app", 8_cores).in_mode(UpdateMode::initial).with_first_pod([](Pod& p) {
        p = pod(app.cpu(8_cores)).named("new");
        p.record = {.original = {{"app", app.resources}}, .intended = sizes_of(p)};
        p.unschedulable_since = noon;
      });
  CHECK(new_size(plan(web, noon)) == app.resources);
  const Scene barely = web.with_first_pod([](Pod& p) { p.containers.front().resources.requests.cpu = 102_m; });
  CHECK(new_size(plan(barely, noon)) == app.resources);

  const Scene declared = web.with([](Scene& s) { s.surroundings.declared_nodes = {{32_cores, 64_Gi}}; });
  const Scene surging = web.with([](Scene& s) { s.owner.replicas = 1; });
  for (const Scene& waiting : {declared, surging}) {
    CHECK(plan(waiting, noon + 8min) == waits(Reason::waiting_for_node));
    CHECK(new_size(plan(waiting, noon + 9min)) == app.resources);
  }
}

}  // namespace snug::test
