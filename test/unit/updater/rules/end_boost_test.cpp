#include "test/unit/updater/situations.h"

namespace snug::test {

TEST_CASE("a boost ends once the pod has been Ready for long enough") {
  const Scene web = workload(1, app.cpu(900_m).with([](Container& c) { c.before_boost = app.resources; }))
                        .with_target("app", 300_m)
                        .with([](Scene& s) {
                          s.vpa.boost = {.factor = 3, .duration = 2h};
                          s.owner.pod_template->containers["app"] = app.resources;
                        });
  CHECK(plan(web, noon) == waits(Reason::boosted));
  CHECK(new_size(plan(web, noon + 1h)).requests.cpu == 300_m);
  CHECK(new_size(plan(web.in_mode(UpdateMode::off), noon + 1h)).requests.cpu == 100_m);
  CHECK(plan(web.with([](Scene& s) { s.flags.in_place = false; }), noon + 1h) == waits(Reason::in_place_disabled));
}

namespace {

/// Its boost was over an hour ago.
Scene boosted(int replicas, const ContainerBuilder& from) {
  return workload(replicas, from).resized_to(from.cpu(900_m)).tried().with_target("app", 300_m).with([&](Scene& s) {
    s.vpa.boost = {.factor = 3};
    for (Pod& pod : s.pods) {
      pod.containers.front().before_boost = from.resources;
      pod.record.last_aims = {{"app", 300_m}};
      pod.record.boosts = {{"app", 2h}};
    }
  });
}

}  // namespace

TEST_CASE("a boost ends in its time even if the VPA has been deleted") {
  const Scene web = boosted(1, app).with([](Scene& s) {
    s.vpa = vpa(UpdateMode::off).with_limits(LimitRule::keep);
    s.vpa_deleted = true;
  });
  CHECK(plan(web, noon) == waits(Reason::boosted));
  CHECK(new_size(plan(web, noon + 1h)) == app.cpu(300_m).resources);
}

TEST_CASE("the end of a boost leaves a CPU limit that the process has read") {
  const auto go = app.cpu(300_m, 600_m).with([](Container& c) { c.runtime.reads_cpu_limit = true; });
  const Scene web = boosted(1, go).resized_to(go.cpu(900_m, 1800_m)).with([&](Scene& s) {
    s.pods.front().record.original["app"] = go.resources;
    s.vpa.min_replicas = 1;
  });
  CHECK(new_size(plan(web, noon)) == go.cpu(300_m, 1800_m).resources);
  const Scene over = settled(web, noon).with_first_pod([](Pod& pod) { pod.containers.front().before_boost.reset(); });
  CHECK(plan(over, noon + 24h) == waits(Reason::limit_read_at_start));
}

TEST_CASE("a boost that cannot end blocks nothing else") {
  const Scene web = boosted(1, app.restarts_on(Resource::cpu)).with_target("app", 2_Gi);
  CHECK(new_size(plan(web, noon)) == app.cpu(900_m).memory(2_Gi, 2_Gi).resources);
}

TEST_CASE("the end of a boost backs off where snug may not reserve a disruption") {
  const Scene web = boosted(2, app.restarts_on(Resource::cpu));
  REQUIRE(plan(web, pdb_allowing(1), noon) == restarts(1, Reason::boost_ended));
  const Scene refused = web.with([](Scene& s) {
    for (Pod& pod : s.pods) {
      pod.record.refusals = {{Reason::pdb_forbidden, {{"app", {.requests = {300_m}}}}, noon}};
    }
  });
  CHECK(plan(refused, pdb_allowing(1), noon + 1min) == waits(Reason::pdb_forbidden));
  CHECK(plan(refused, pdb_allowing(1), noon + 10min) == restarts(1, Reason::boost_ended));
}

}  // namespace snug::test
