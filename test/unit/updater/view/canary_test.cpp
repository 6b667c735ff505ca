#include "test/unit/updater/situations.h"

namespace snug::test {

TEST_CASE("the first resize goes to one pod") {
  const Scene web = workload(4, app).with_target("app", 300_m);
  REQUIRE(plan(web, noon) == resizes(1));
  const Scene sent = planned(web, noon);

  SECTION("and to another if there is no verdict two minutes after the wait") {
    CHECK(plan(sent, noon + 149s) == waits(Reason::canary_under_way));
    CHECK(plan(sent, noon + 150s) == resizes(1));
  }
  SECTION("and to the rest once it has applied and run for 30 s") {
    CHECK(plan(planned(sent.applied(), noon + 2s), noon + 31s) == waits(Reason::canary_under_way));
    CHECK(plan(planned(sent.applied(), noon + 2s), noon + 32s) == resizes(3));
  }
  SECTION("and if that restarts, the rest are disruptions until the template changes") {
    const Scene seen =
        planned(sent.applied().restarted(noon + 2s).with([](Scene& s) { s.vpa.min_replicas = 9; }), noon + 2s);
    CHECK(plan(seen, noon + 1h) == waits(Reason::restarts_on_resize));
    CHECK(plan(seen.with([](Scene& s) { s.vpa.min_replicas = 2; }), pdb_allowing(1), noon + 1h) == restarts(1));
    CHECK(plan(seen.with([](Scene& s) { s.owner.pod_template->fingerprint = "next"; }), noon + 1h) == resizes(1));
  }
  SECTION("and an OOM kill is no verdict") {
    const Scene seen = planned(sent.applied().killed(noon + 1s).restarted(noon + 2s), noon + 2s);
    CHECK(seen.vpa.record.verdicts.empty());
  }
}

TEST_CASE("that the old pods resized freely during a rollout says nothing about the new ones") {
  const Scene web = workload(3, app).tried().with_target("app", 300_m).with([](Scene& s) {
    std::ranges::for_each(s.pods, [](Pod& pod) { pod.labels = {{"pod-template-hash", "next"}}; });
  });
  CHECK(plan(web, noon) == resizes(1));
}

TEST_CASE("a container that restarts a few seconds after its resize takes no other pod with it") {
  const Scene seen = settled(workload(6, app).with_target("app", 2_Gi), noon);
  CHECK(plan(seen, pdb_allowing(1), noon + 5s) == waits(Reason::canary_under_way));

  const Scene down = seen.restarted(noon + 7s).with_first_pod([](Pod& pod) { pod.ready = false; });
  CHECK(plan(down, pdb_allowing(0), noon + 7s) == waits(Reason::pdb_exhausted));
  // The restart counts by its own time, however late snug sees it.
  CHECK(plan(down, pdb_allowing(0), noon + 2min) == waits(Reason::pdb_exhausted));
}

TEST_CASE("a restart soon after any resize stops the round, and a later one does not") {
  const Scene web = workload(3, app).tried().with_target("app", 300_m);
  const Budget one_resize{.allowance = {.resizes = 1}};
  const Scene sent = web.after(plan(web, noon, one_resize)).applied();
  const Scene seen = sent.after(plan(sent, noon + 1s, {.allowance = {.resizes = 0}}));
  CHECK(plan(seen.restarted(noon + 31s), pdb_allowing(0), noon + 31s) == waits(Reason::pdb_exhausted));
  CHECK(plan(seen.restarted(noon + 32s), pdb_allowing(0), noon + 32s) == resizes(2));
}

}  // namespace snug::test
