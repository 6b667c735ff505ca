#include "test/unit/updater/situations.h"

namespace snug::test {

TEST_CASE("a pod at or near its target is left alone") {
  CHECK(plan(workload(3, app).with_target("app", 101_m, 1000_Mi), noon) == changes_nothing);
  CHECK(plan(workload(3, app), noon) == changes_nothing);
}

TEST_CASE("a free change needs no budget and no second replica") {
  CHECK(plan(workload(1, app).with_target("app", 300_m), pdb_allowing(0), noon) == resizes(1));
}

TEST_CASE("a probed container keeps its CPU until the pod is Ready") {
  const Scene web = workload(1, app.with([](Container& c) { c.has_liveness_probe = true; })).with_target("app", 15_m);
  CHECK(plan(web.with_first_pod([](Pod& pod) { pod.ready = false; }), noon) == waits(Reason::startup_cpu));
  CHECK(plan(web, noon) == resizes(1));
}

TEST_CASE("an increase goes at once, and a decrease after a cool-down") {
  const Scene web = planned(growing().applied(), noon + 2s);
  CHECK(plan(web.with_target("app", 3_cores), noon + 3s) == resizes(1));
  CHECK(plan(web.with_target("app", 1_cores), noon + 5min) == waits(Reason::cooling_down));
  CHECK(plan(web.with_target("app", 1_cores), noon + 5min + 2s) == resizes(1));
}

TEST_CASE("memory limits fall on half of the pods at a time") {
  const Scene web = workload(4, app).tried().with_target("app", 256_Mi);
  CHECK(plan(web, noon) == resizes(2));
  const Scene half = planned(planned(web, noon).applied(), noon + 2s);
  CHECK(plan(half, noon + 2min) == waits(Reason::soaking));
  CHECK(plan(half, noon + 2min + 2s) == resizes(2));
}

TEST_CASE("nothing shrinks under a pause, in a rollout or on a stale cache, but pods still grow") {
  const Scene web = workload(2, app).tried().with_target("app", 50_m);
  const Scene paused = web.with([](Scene& s) { s.vpa.paused_until = noon + 1h; });
  const Scene rolling = web.with([](Scene& s) { s.pods.back().labels = {{"pod-template-hash", "next"}}; });
  CHECK(plan(paused, noon) == waits(Reason::paused));
  CHECK(plan(paused, noon + 1h) == resizes(2));
  CHECK(plan(rolling, noon) == waits(Reason::rollout));
  CHECK(plan(web, noon, {.cache_fresh = false}) == waits(Reason::cache_stale));
  CHECK(plan(paused.with_target("app", 300_m), noon) == resizes(2));
  CHECK(plan(rolling.with_target("app", 300_m), noon, {.cache_fresh = false}) == resizes(2));
}

}  // namespace snug::test
