#include "test/unit/updater/situations.h"
#include "updater/execution.h"

namespace snug::test {

TEST_CASE("a Deferred resize waits five minutes, and is then put back") {
  const auto full = [](Scene& s) { s.node.requested = {15_cores, 1_Gi}; };
  const auto given_up = [&](const Scene& web) {
    return planned(web.answered(Answer::deferred), noon + 5min).applied().with(full);
  };
  const Scene web = growing().answered(Answer::deferred);
  CHECK(plan(web, noon + 299s) == waits(Reason::resize_deferred));
  CHECK(new_size(plan(web, noon + 5min)) == app.resources);
  CHECK(plan(web.with_target("app", 500_m), noon + 1min) == resizes(1, Reason::target_changed));

  const auto room_elsewhere = [](Scene& s) { s.surroundings.nodes.free = {{8_cores, 8_Gi}}; };
  CHECK(plan(given_up(growing()).with(room_elsewhere), noon + 6min) == evicts(1));
  CHECK(new_size(plan(given_up(growing()), noon + 6min)).requests.cpu == 1100_m);
  CHECK(plan(given_up(growing(UpdateMode::in_place)).with(room_elsewhere), noon + 6min) ==
        resizes(1, Reason::resize_deferred));
}

TEST_CASE("an Infeasible resize is put back at once, and only a smaller one is tried") {
  const Scene web = growing(UpdateMode::in_place).answered(Answer::infeasible);
  CHECK(new_size(plan(web, noon + 1s)) == app.resources);
  const Scene back = planned(web, noon + 1s).applied();
  CHECK(plan(back, noon + 1h) == waits(Reason::resize_infeasible));
  CHECK(plan(back.with_target("app", 3_cores), noon + 1h) == waits(Reason::resize_infeasible));
  CHECK(plan(back.with_target("app", 1_cores), noon + 1h) == resizes(1));
  CHECK(plan(back.in_mode(UpdateMode::in_place_or_recreate), noon + 1h) == evicts(1));
}

TEST_CASE("on Kubernetes 1.33 a raised memory limit cannot be taken back") {
  const auto on_33 = [](const Container& c) {
    return workload(2, c).with_target("app", 2_Gi).with([](Scene& s) { s.flags.kubernetes_minor = 33; });
  };
  const auto refused = [](const Scene& web) { return planned(web, noon).answered(Answer::infeasible); };
  const auto others_stay = [](Scene& s) { s.pods.back().containers.front().skipped = true; };
  const Scene guaranteed = on_33(app.cpu(100_m, 100_m)).with(others_stay);

  SECTION("so only the request goes back") {
    CHECK(new_size(plan(refused(on_33(app).with(others_stay)), noon + 1s)) == app.memory(1_Gi, 2_Gi).resources);
  }
  SECTION("so a Guaranteed pod grows only where its node has room") {
    CHECK(plan(guaranteed.with([](Scene& s) { s.node.requested = s.node.allocatable; }), noon) ==
          waits(Reason::resize_deferred));
  }
  SECTION("so a Guaranteed pod whose kubelet refuses is recreated, if the mode allows") {
    const Scene stranded = planned(refused(guaranteed), noon + 1s);
    CHECK(plan(stranded, noon + 1h) == evicts(1));
    CHECK(plan(stranded.in_mode(UpdateMode::in_place), noon + 1h) == waits(Reason::resize_infeasible));
  }
}

TEST_CASE("a withdrawal restores even a value that is only a millicore away") {
  const Scene web = workload(1, app.cpu(399_m)).with_first_pod([](Pod& pod) {
    const Sizes before = sizes_of(pod);
    pod.containers.front().resources = app.cpu(400_m).memory(2_Gi, 2_Gi).resources;
    pod.record = {.intended = sizes_of(pod), .resize = Resize{.sent = noon, .changed = noon, .from = before}};
  });
  CHECK(new_size(plan(web.answered(Answer::infeasible), noon + 1s)) == app.cpu(399_m).resources);
}

TEST_CASE("a withdrawal that the API server refuses is not sent again") {
  const Scene web = growing(UpdateMode::in_place).answered(Answer::infeasible);
  Execution execution(plan(web, noon + 1s).actions.front(), noon + 1s);
  execution.answer({Reply::Status::forbidden, "a policy denied the request"});
  CHECK(plan(web.with_first_pod([&](Pod& pod) { pod.record = execution.next()->record; }), noon + 2s) ==
        changes_nothing);
}

TEST_CASE("a limit that the kubelet finds below usage goes back alone, and never causes an eviction") {
  const Scene sent = planned(growing().applied().with_target("app", 3_cores, 256_Mi), noon + 1h);
  const Scene web = sent.answered(Answer::error);
  CHECK(new_size(plan(web, noon + 61min)) == app.cpu(3_cores).resources);
  CHECK(plan(planned(web, noon + 61min).applied(), noon + 90min) == waits(Reason::limit_below_usage));
}

TEST_CASE("a resize that never finishes is put back, and never causes an eviction") {
  const Scene web = growing().answered(Answer::none);
  CHECK(plan(web, noon + 29min) == waits(Reason::resize_under_way));
  CHECK(plan(web, noon + 30min) == resizes(1, Reason::resize_stuck));
  CHECK(plan(planned(web, noon + 30min).applied(), noon + 31min) == waits(Reason::resize_stuck));
}

}  // namespace snug::test
