#include "test/unit/updater/situations.h"

namespace snug::test {
namespace {

Scene under_restore(const Scene& scene) {
  return scene.with([](Scene& s) { s.vpa.restoring = true; });
}

Scene with_room_for(const Scene& scene, const Totals& room) {
  return scene.with([&](Scene& s) {
    s.node.requested = {s.node.allocatable.cpu - room.cpu, s.node.allocatable.memory - room.memory};
  });
}

}  // namespace

TEST_CASE("a restore returns a pod to its template under every rule and mode, whatever else holds") {
  const UpdateMode mode = GENERATE(UpdateMode::off, UpdateMode::initial, UpdateMode::recreate, UpdateMode::in_place,
                                   UpdateMode::in_place_or_recreate);
  const LimitRule rule = GENERATE(LimitRule::keep, LimitRule::fit, LimitRule::proportional);
  const int beside = GENERATE(range(0, 8));
  CAPTURE(name_of(mode), name_of(rule), beside);
  const Scene web =
      under_restore(cut_down(1))
          .in_mode(mode)
          .with_vpa([&](const VpaBuilder& v) { return v.with_a_week_of("app", 5_m, 50_Mi).with_limits(rule); })
          .with([&](Scene& s) {
            const std::vector<ContainerPolicy> policies{policy().at_most(30_m).at_most(300_Mi),
                                                        policy().only_requests(), policy().turned_off(),
                                                        policy().controls_only(Resource::cpu)};
            if (beside < 4) {
              s.vpa.policies = {policies[beside]};
            } else if (beside == 4) {
              s.vpa.paused_until = Time::max();
            } else if (beside == 5) {
              s.hpas = {{.utilisation = {{"", {true, true}}}}};
            } else if (beside == 6) {
              s.vpa.following = Following{{{"app", 10_m}}, Time::max()};
            } else {
              s.vpa.recommendation.clear();
            }
          })
          .tried();
  const Scene back = settled(settled(web, noon), noon + 1min);
  CHECK(size_in(back) == roomy.resources);
  CHECK(plan(back, noon + 48h) == waits(Reason::restoring));
  CHECK(back.vpa.record.changes.back().reason != Reason::off_target);
}

TEST_CASE("a restore sends one pod first, and stops if that restarts") {
  const Scene web = under_restore(cut_down(4));
  CHECK(plan(web, noon) == resizes(1, Reason::restoring));
  CHECK(plan(settled(web, noon), noon + 10s) == waits(Reason::canary_under_way));
  CHECK(plan(settled(web, noon), noon + 40s) == resizes(1, Reason::restoring));
  CHECK(settled(web, noon).vpa.record.changes.back().reason == Reason::restoring);
  CHECK(plan(settled(web, noon).restarted(noon + 5s), noon + 40s) == waits(Reason::restore_needs_restart));
}

TEST_CASE("a restore only raises") {
  const Scene web = under_restore(workload(2, roomy)
                                      .resized_to(roomy.cpu(1500_m, 3_cores).memory(250_Mi, 4_Gi))
                                      .with_target("app", 25_m, 250_Mi)
                                      .with_vpa([](const VpaBuilder& v) { return v.with_limits(LimitRule::keep); }));
  const Scene back = settled(settled(web.tried(), noon), noon + 1min);
  CHECK(size_in(back) == roomy.cpu(1500_m, 3_cores).resources);
  CHECK(plan(back.in_mode(GENERATE(UpdateMode::in_place, UpdateMode::recreate)), noon + 48h) ==
        waits(Reason::restoring));
}

TEST_CASE("a missing limit is not below the template's") {
  const Scene web = under_restore(workload(1, roomy).resized_to(roomy.cpu(25_m))).tried();
  CHECK(new_size(plan(web, noon)) == roomy.cpu(500_m).resources);
}

TEST_CASE("a restore restarts and evicts nothing, but raises a container that is down") {
  const Scene web =
      under_restore(workload(3, roomy.restarts_on(Resource::memory)).resized_to(roomy.memory(250_Mi, 1_Gi)))
          .with_target("app", 250_Mi)
          .in_mode(GENERATE(UpdateMode::recreate, UpdateMode::in_place_or_recreate))
          .with_other_node({64_cores, 64_Gi});
  CHECK(plan(web, noon + 24h) == waits(Reason::restore_needs_restart));
  const Scene down = web.in_mode(UpdateMode::off).with_first_pod([](Pod& p) {
    p.containers[0].status.running_since.reset();
    p.containers[0].status.crash_looping = true;
  });
  CHECK(new_size(plan(down, noon)) == roomy.resources);
}

TEST_CASE("a restore takes what room the node has, and limits need none") {
  const Scene web = under_restore(cut_down(1)).tried();
  CHECK(new_size(plan(with_room_for(web, {100_m, 0_B}), noon)) ==
        roomy.cpu(125_m, 2_cores).memory(250_Mi, 4_Gi).resources);
  CHECK(plan(settled(with_room_for(web, {}), noon), noon + 1h) == waits(Reason::resize_deferred));
}

TEST_CASE("a Guaranteed pod stays so in a restore") {
  const ContainerBuilder whole = roomy.cpu(2_cores, 2_cores).memory(4_Gi, 4_Gi);
  const Scene web = under_restore(workload(1, whole).resized_to(whole.memory(1_Gi, 1_Gi))).tried();
  CHECK(new_size(plan(web, noon)) == whole.resources);
  CHECK(new_size(plan(with_room_for(web, {0_m, 1_Gi}), noon)) == whole.memory(2_Gi, 2_Gi).resources);
}

TEST_CASE("raises after a kill go on under a restore") {
  const Scene web = under_restore(workload(1, small_app)).with_target("app", 250_Mi);
  CHECK(limit_of(after_kills(web, 1)) == 350_Mi);
}

TEST_CASE("a forged record takes a restore no further than the owner's template") {
  const Scene web = under_restore(cut_down(1)).tried().with_first_pod([](Pod& p) {
    p.record.original["app"] = roomy.cpu(8_cores, 8_cores).memory(32_Gi, 32_Gi).resources;
  });
  CHECK(new_size(plan(web, noon)) == roomy.resources);
}

}  // namespace snug::test
