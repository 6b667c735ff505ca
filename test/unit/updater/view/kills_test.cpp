#include "test/unit/updater/situations.h"

namespace snug::test {

TEST_CASE("a kill raises the limit that was hit by a fifth, and by at least 100Mi") {
  CHECK(new_size(plan(workload(3, small_app).killed(noon), noon)) == small_app.memory(350_Mi, 350_Mi).resources);
  CHECK(new_size(plan(workload(3, small_app.memory(256_Mi, 2_Gi)).killed(noon), noon)) ==
        small_app.memory(256_Mi, 2458_Mi).resources);
  CHECK(limit_of(after_kills(workload(1, small_app), 4)) == 660_Mi);
}

TEST_CASE("each kill is answered once") {
  CHECK(plan(after_kills(workload(1, small_app), 1), noon + 1min) == changes_nothing);
  CHECK(plan(after_kills(workload(1, small_app), 1).restarted(noon + 5s), noon + 1min) == changes_nothing);
}

TEST_CASE("a kill raises nothing where it proves nothing, or the policy forbids it") {
  const Scene web = workload(1, small_app).killed(noon);
  CHECK(plan(web.restarted(noon + 5s), noon + 11min) == changes_nothing);
  CHECK(plan(web.in_mode(UpdateMode::initial), noon) == changes_nothing);
  CHECK(plan(web.with_policy(policy().controls_only(Resource::cpu)), noon) == changes_nothing);
  CHECK(plan(web.with([](Scene& s) { s.node.memory_pressure_at = noon; }), noon) == waits(Reason::node_out_of_memory));
  CHECK(plan(web.with([](Scene& s) { s.flags.in_place = false; }), noon) == waits(Reason::in_place_disabled));
  CHECK(plan(web.with_policy(policy().only_requests()), noon) == waits(Reason::requests_only));
  CHECK(plan(web.with_policy(policy().at_most(250_Mi)), noon) == waits(Reason::max_allowed));
}

TEST_CASE("without maxAllowed, a day's kills add at most three times the limit, or 1Gi") {
  const Scene leaking = after_kills(workload(1, small_app), 12);
  CHECK(limit_of(leaking) == 1274_Mi);
  CHECK(plan(leaking, noon + 1h) == waits(Reason::leak_suspected));
  CHECK(plan(leaking.killed(noon + 25h), noon + 25h) == resizes(1, Reason::oom_killed));
  CHECK(limit_of(after_kills(workload(1, small_app.memory(1_Gi, 1_Gi)), 12)) == 4_Gi);
  CHECK(limit_of(after_kills(workload(1, small_app.memory(1_Gi, 1_Gi)).with_policy(policy().at_most(6_Gi)), 12)) ==
        6_Gi);
}

TEST_CASE("if kills go on, the limit changes again while the container runs, and then the pod is recreated") {
  const Scene web = workload(2, small_app).with_target("app", 100_m, 250_Mi);
  CHECK(plan(after_kills(web, 2).restarted(noon + 90s), noon + 90s) == resizes(1, Reason::raise_ineffective));

  const Scene dying = after_kills(web.with_policy(policy().at_most(550_Mi)), 3);
  CHECK(plan(dying.with_target("app", 550_Mi).with([](Scene& s) { s.pods[1].containers[0].skipped = true; }),
             noon + 3min) == evicts(1, Reason::raise_ineffective));
  CHECK(plan(dying.in_mode(UpdateMode::in_place), noon + 3min) == changes_nothing);
}

TEST_CASE("usage above 95% of the limit and rising raises it early, where that is free, by half at most") {
  Scene web = workload(1, small_app.memory(1000_Mi, 1000_Mi)).tried();
  CHECK(plan(web.using_memory(950_Mi, true), noon) == changes_nothing);
  CHECK(plan(web.using_memory(990_Mi, false), noon) == changes_nothing);
  CHECK(plan(web.using_memory(990_Mi, true), noon) == resizes(1, Reason::near_limit));
  CHECK(plan(workload(2, small_app.restarts_on(Resource::memory)).using_memory(249_Mi, true), noon) == changes_nothing);
  for (int round = 0; round < 10; ++round) {
    web = planned(web.using_memory(*limit_of(web), true), noon + round * 1min).applied();
  }
  CHECK(limit_of(web) == 1500_Mi);
}

TEST_CASE("a kill is put down to its node for as long as the recommender would") {
  const Scene web = workload(1, small_app).killed(noon);
  CHECK(plan(web.with([](Scene& s) { s.node.memory_pressure_at = noon - 90s; }), noon) ==
        waits(Reason::node_out_of_memory));
  CHECK(plan(web.with([](Scene& s) { s.node.memory_pressure_at = noon - 3min; }), noon) ==
        resizes(1, Reason::oom_killed));
}

TEST_CASE("a native sidecar is restarted even in a pod that never restarts, so its limit is raised") {
  const auto in_job = [](const Container& c) {
    return workload(1, c).with_policy(policy("app")).killed(noon).with_first_pod([](Pod& pod) {
      pod.restarts_containers = false;
    });
  };
  CHECK(new_size(plan(in_job(small_app.native_sidecar()), noon)).limits.memory == 350_Mi);
  CHECK(plan(in_job(small_app), noon) == changes_nothing);
}

TEST_CASE("the daily cap counts from the template's limit, however far the limit had been cut") {
  const Scene web = workload(1, roomy.memory(4_Gi, 16_Gi)).resized_to(cut);
  CHECK(limit_of(after_kills(web, 1)) == 16_Gi);
  CHECK(limit_of(after_kills(web, 20)) == 64_Gi);
}

TEST_CASE("the daily cap does not block the repair of a raise that did not take") {
  const Scene capped = after_kills(workload(1, small_app.memory(1_Gi, 1_Gi)), 8);
  REQUIRE(limit_of(capped) == 4_Gi);
  CHECK(new_size(plan(capped.restarted(noon + 8min), noon + 8min)).limits.memory == 4_Gi + 1_Mi);
}

TEST_CASE("each kill raises a limit by a fifth, whatever its ratio to the request") {
  const Scene web = after_kills(workload(1, roomy.memory(250_Mi, 1000_Mi)).tried().with_history(), 1);
  CHECK(limit_of(web) == 1200_Mi);
  CHECK(limit_of(settled(web.restarted(noon + 5s).with_target("app", 1200_Mi), noon + 10s)) == 1200_Mi);
}

TEST_CASE("page cache takes a limit to half as much again as the template's, and no further") {
  Scene web = workload(1, roomy.memory(512_Mi, 1_Gi)).tried().with_history();
  for (int round = 0; round < 20; ++round) {
    const Bytes limit = *limit_of(web);
    web =
        settled(web.using_memory(limit, true).with_target("app", scale_up(limit, 11, 10)), noon + round * 6h).applied();
  }
  CHECK(size_in(web) == roomy.memory(1536_Mi, 1536_Mi).resources);
  CHECK(plan(web, noon + 200h) == waits(Reason::growth_capped));
}

TEST_CASE("a kill raises the limit under an HPA on memory, and leaves the request") {
  const Scene web = workload(2, small_app).with([](Scene& s) { s.hpas = {{.utilisation = {{"", {.memory = true}}}}}; });
  CHECK(new_size(plan(web.killed(noon), noon)) == small_app.memory(250_Mi, 350_Mi).resources);
}

}  // namespace snug::test
