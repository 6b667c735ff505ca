#include "test/unit/updater/scene.h"

namespace snug::test::emergencies {
namespace {

const ContainerBuilder app = container("app").cpu(100_m).memory(250_Mi, 250_Mi);

std::optional<Bytes> limit_of(const Scene& scene) {
  return scene.pods.front().containers.front().resources.limits.memory;
}

/// Each kill is answered, and the raise applies while the container is down.
Scene after_kills(Scene web, int kills) {
  for (int kill = 0; kill < kills; ++kill) {
    const Time at = noon + kill * 1min;
    web = planned(planned(web.killed(at), at).applied(), at + 1s);
  }
  return web;
}

}  // namespace

TEST_CASE("a kill raises the limit that was hit by a fifth, and by at least 100Mi") {
  CHECK(new_size(plan(workload(3, app).killed(noon), noon)) == app.memory(350_Mi, 350_Mi).resources);
  CHECK(new_size(plan(workload(3, app.memory(256_Mi, 2_Gi)).killed(noon), noon)) ==
        app.memory(256_Mi, 2458_Mi).resources);
  CHECK(limit_of(after_kills(workload(1, app), 4)) == 660_Mi);
}

TEST_CASE("each kill is answered once") {
  CHECK(plan(after_kills(workload(1, app), 1), noon + 1min) == changes_nothing);
  CHECK(plan(after_kills(workload(1, app), 1).restarted(noon + 5s), noon + 1min) == changes_nothing);
}

TEST_CASE("no budget, pause or missing usage delays a raise") {
  const Scene web = workload(1, app.restarts_on(Resource::memory)).in_mode(UpdateMode::recreate).with([](Scene& s) {
    s.vpa.paused_until = Time::max();
    s.memory.clear();
  });
  const Pdb pdb = pdb_allowing(0);
  CHECK(plan(web.killed(noon), noon,
             {.pdbs = {&pdb}, .allowance = {0, 0, 0}, .admission_works = false, .cache_fresh = false}) ==
        resizes(1, Reason::oom_killed));
}

TEST_CASE("a raise that would restart a container which is serving again is a disruption") {
  const Scene before = workload(3, app.restarts_on(Resource::memory)).with_target("app", 250_Mi);
  const Scene web = planned(before.killed(noon).restarted(noon + 5s), noon + 5min);
  CHECK(plan(web, pdb_allowing(0), noon + 5min) == waits(Reason::pdb_exhausted));
  CHECK(plan(web, pdb_allowing(1), noon + 5min) == restarts(1));
}

TEST_CASE("a kill raises nothing where it proves nothing, or the policy forbids it") {
  const Scene web = workload(1, app).killed(noon);
  CHECK(plan(web.restarted(noon + 5s), noon + 11min) == changes_nothing);
  CHECK(plan(web.in_mode(UpdateMode::initial), noon) == changes_nothing);
  CHECK(plan(web.with_policy(policy().controls_only(Resource::cpu)), noon) == changes_nothing);
  CHECK(plan(web.with([](Scene& s) { s.node.memory_pressure_at = noon; }), noon) == waits(Reason::node_out_of_memory));
  CHECK(plan(web.with([](Scene& s) { s.settings.in_place = false; }), noon) == waits(Reason::in_place_disabled));
  CHECK(plan(web.with_policy(policy().only_requests()), noon) == waits(Reason::requests_only));
  CHECK(plan(web.with_policy(policy().at_most(250_Mi)), noon) == waits(Reason::max_allowed));
}

TEST_CASE("without maxAllowed, a day's kills add at most three times the limit, or 1Gi") {
  const Scene leaking = after_kills(workload(1, app), 12);
  CHECK(limit_of(leaking) == 1274_Mi);
  CHECK(plan(leaking, noon + 1h) == waits(Reason::leak_suspected));
  CHECK(plan(leaking.killed(noon + 25h), noon + 25h) == resizes(1, Reason::oom_killed));
  CHECK(limit_of(after_kills(workload(1, app.memory(1_Gi, 1_Gi)), 12)) == 4_Gi);
  CHECK(limit_of(after_kills(workload(1, app.memory(1_Gi, 1_Gi)).with_policy(policy().at_most(6_Gi)), 12)) == 6_Gi);
}

TEST_CASE("if kills go on, the limit changes again while the container runs, and then the pod is recreated") {
  const Scene web = workload(2, app).with_target("app", 100_m, 250_Mi);
  CHECK(plan(after_kills(web, 2).restarted(noon + 90s), noon + 90s) == resizes(1, Reason::raise_ineffective));

  const Scene dying = after_kills(web.with_policy(policy().at_most(550_Mi)), 3);
  CHECK(plan(dying.with_target("app", 550_Mi).with([](Scene& s) { s.pods[1].containers[0].skipped = true; }),
             noon + 3min) == evicts(1, Reason::raise_ineffective));
  CHECK(plan(dying.in_mode(UpdateMode::in_place), noon + 3min) == changes_nothing);
}

TEST_CASE("a pod that keeps dying is not recreated with a limit below what it was seen to use") {
  const Scene web = after_kills(workload(2, app).with_policy(policy().at_most(450_Mi)), 3).with([](Scene& s) {
    s.pods.back().containers.front().skipped = true;
  });
  CHECK(plan(web.with_target("app", 300_Mi).using_memory(400_Mi), noon + 3min) == waits(Reason::memory_in_use));
  CHECK(plan(web.with_target("app", 300_Mi).with([](Scene& s) { s.memory.clear(); }), noon + 3min) ==
        evicts(1, Reason::raise_ineffective));
}

TEST_CASE("a raise is the pod's floor for a day") {
  const Scene web = after_kills(workload(1, app).tried().with_target("app", 250_Mi), 1).restarted(noon + 5s);
  CHECK(plan(web, noon + 23h) == changes_nothing);
  CHECK(plan(web, noon + 25h) == resizes(1));
}

TEST_CASE("usage above 95% of the limit and rising raises it early, where that is free, by half at most") {
  Scene web = workload(1, app.memory(1000_Mi, 1000_Mi)).tried();
  CHECK(plan(web.using_memory(950_Mi, true), noon) == changes_nothing);
  CHECK(plan(web.using_memory(990_Mi, false), noon) == changes_nothing);
  CHECK(plan(web.using_memory(990_Mi, true), noon) == resizes(1, Reason::near_limit));
  CHECK(plan(workload(2, app.restarts_on(Resource::memory)).using_memory(249_Mi, true), noon) == changes_nothing);
  for (int round = 0; round < 10; ++round) {
    web = planned(web.using_memory(*limit_of(web), true), noon + round * 1min).applied();
  }
  CHECK(limit_of(web) == 1500_Mi);
}

}  // namespace snug::test::emergencies
