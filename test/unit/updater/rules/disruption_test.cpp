#include "test/unit/updater/situations.h"

namespace snug::test {
namespace {

Scene shut_until(const Scene& scene, Time opens) {
  return scene.with([&](Scene& s) { s.windows_open_at = opens; });
}

Scene enrolled(const Scene& scene) {
  return scene.with([](Scene& s) { s.vpa.enrolled = {.mode = s.vpa.mode}; });
}

}  // namespace

TEST_CASE("outside the windows nothing is restarted or evicted, and the plan is looked at when they open") {
  for (const Scene& web : {restarting(3), recreating(3)}) {
    const Plan shut = plan(shut_until(web, noon + 2h), noon);
    CHECK(shut == waits(Reason::outside_window));
    CHECK(shut.look_again == noon + 2h);
    CHECK(plan(shut_until(web, Time::max()), noon) == waits(Reason::outside_window));
  }
  CHECK(plan(shut_until(restarting(3), noon), noon) == restarts(1));
  CHECK(plan(shut_until(recreating(3), noon), noon) == evicts(1));
}

TEST_CASE("free changes and memory emergencies go on outside the windows") {
  const Scene web = shut_until(workload(2, small_app).tried(), Time::max());
  CHECK(plan(web.with_target("app", 300_Mi), noon) == resizes(2));
  CHECK(plan(web.killed(noon), noon + 1s) == resizes(1, Reason::oom_killed));
  CHECK(plan(after_kills(web, 3).with_target("app", 1_Gi).in_mode(UpdateMode::recreate), noon + 3min) ==
        evicts(1, Reason::raise_ineffective));
}

TEST_CASE("a kill opens the windows only for what raises the limit") {
  const Scene web = workload(3, small_app.cpu(100_m).restarts_on(Resource::cpu)).tried().with_target("app", 500_m);
  const Scene raised = planned(web.killed(noon), noon + 1s).applied().restarted(noon + 5s);
  CHECK(plan(shut_until(raised, noon + 2h), noon + 5min) == waits(Reason::outside_window));
}

TEST_CASE("a VPA that snug created disrupts nothing while its containers are young") {
  const Scene web = workload(3, small_app.restarts_on(Resource::memory)).with_target("app", 1_Gi);
  CHECK(plan(web.young(), noon) == restarts(1));
  CHECK(plan(enrolled(web.young()), noon) == waits(Reason::newly_enrolled));
  CHECK(plan(enrolled(web.with_history()), noon) == restarts(1));
}

TEST_CASE("no pod is evicted to lose its CPU limit") {
  const Scene web = workload(3, app.cpu(100_m, 1_cores)).with_target("app", 100_m).with_history();
  const Scene removing = web.with([](Scene& s) { s.vpa.limits.cpu = LimitRule::remove; });
  CHECK(plan(removing, noon) == changes_nothing);
  CHECK(plan(removing.in_mode(UpdateMode::recreate), noon) == changes_nothing);
}

}  // namespace snug::test
