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

  const auto room_elsewhere = [](Scene& s) { s = s.with_other_node({8_cores, 8_Gi}); };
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

namespace {

/// One pod that asked for more CPU and memory at noon, and has had that put back after its kubelet's answer.
Scene both_put_back(Answer answer, const char* message, Time at = noon + 1s) {
  const Scene web = workload(1, app.memory(1_Gi, 4_Gi)).in_mode(UpdateMode::in_place).tried().with_history();
  const Scene sent = planned(web.with_target("app", 2_cores, 2_Gi), noon).answered(answer);
  const auto say = [&](Pod& pod) {
    (pod.resize_pending ? pod.resize_pending : pod.resize_in_progress)->message = message;
  };
  return planned(sent.with_first_pod(say), at).applied();
}

}  // namespace

TEST_CASE("the resource that a kubelet refuses does not hold the other") {
  const Resources cpu_alone = app.cpu(2_cores).memory(1_Gi, 4_Gi).resources;
  const Resources memory_alone = app.memory(2_Gi, 4_Gi).resources;
  const Time later = noon + 6min;

  SECTION("with swap, at any size, unless the pod is recreated") {
    const Scene web = both_put_back(Answer::infeasible, "In-place resize of containers with swap is not supported.");
    CHECK(new_size(plan(web, later)) == cpu_alone);
    const Scene grown = settled(web, later);
    CHECK(plan(grown, noon + 1h) == waits(Reason::node_refuses_resize));
    CHECK(plan(grown.with_target("app", 2_cores, 1500_Mi), noon + 1h) == waits(Reason::node_refuses_resize));
    CHECK(plan(grown.in_mode(UpdateMode::in_place_or_recreate).with([](Scene& s) { s.vpa.min_replicas = 1; }),
               noon + 1h) == evicts(1));
    CHECK(new_size(plan(grown.killed(noon + 1h), noon + 1h)).limits.memory > 4_Gi);
  }
  SECTION("with a static CPU manager") {
    const char* message = GENERATE("Resize is infeasible for Guaranteed Pods alongside CPU Manager static policy",
                                   "Resize is infeasible for Guaranteed Pods when CPU allocation mode is exclusive");
    CHECK(new_size(plan(both_put_back(Answer::infeasible, message), later)) == memory_alone);
  }
  SECTION("where it lacks room that the node's figures show as free") {
    const char* message = "Node didn't have enough resource: cpu, requested: 2000, used: 15000, capacity: 16000";
    CHECK(new_size(plan(both_put_back(Answer::deferred, message, noon + 5min), later)) == memory_alone);
  }
  SECTION("where it names no resource, each is tried alone, once") {
    const auto refused = [](const Scene& web, Time at) {
      return planned(planned(web, at).answered(Answer::infeasible), at + 1s).applied();
    };
    const Scene web = both_put_back(Answer::infeasible, "no");
    CHECK(new_size(plan(web, later)) == cpu_alone);
    CHECK(new_size(plan(refused(web, later), later + 1min)) == memory_alone);
    CHECK(plan(refused(refused(web, later), later + 1min), noon + 1h) == waits(Reason::resize_infeasible));
  }
  SECTION("where the resize never finished, each is tried alone after the wait") {
    const Scene web = both_put_back(Answer::none, "", noon + 30min);
    CHECK(plan(web, noon + 35min) == waits(Reason::resize_stuck));
    CHECK(new_size(plan(web, noon + 41min)) == cpu_alone);
  }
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

TEST_CASE("a withdrawal that the API server refuses is sent again only after a wait") {
  const Scene web = growing(UpdateMode::in_place).answered(Answer::infeasible);
  Execution execution(plan(web, noon + 1s).actions.front(), noon + 1s);
  execution.answer({Reply::Status::forbidden, "a policy denied the request"});
  const Scene refused = web.with_first_pod([&](Pod& pod) { pod.record = execution.next()->record; });
  CHECK(plan(refused, noon + 2s) == changes_nothing);
  CHECK(new_size(plan(planned(refused, noon + 2s), noon + 7s)) == app.resources);
}

TEST_CASE("a limit that the kubelet finds below usage goes back alone, and never causes an eviction") {
  const Scene sent = planned(growing().applied().with_target("app", 3_cores, 256_Mi), noon + 1h);
  const Scene web = sent.answered(Answer::error);
  CHECK(new_size(plan(web, noon + 61min)) == app.cpu(3_cores).resources);
  CHECK(plan(planned(web, noon + 61min).applied(), noon + 90min) == waits(Reason::limit_below_usage));
}

TEST_CASE("a limit that page cache keeps from falling is never asked for again in that pod") {
  const auto put_back = [](const char* message) {
    const Scene sent = planned(workload(1, app).tried().with_target("app", 256_Mi), noon).answered(Answer::error);
    return planned(sent.with_first_pod([&](Pod& pod) { pod.resize_in_progress->message = message; }), noon + 1min)
        .applied();
  };
  CHECK(plan(put_back("attempting to set pod memory limit (268435456) below current usage (900000000)"), noon + 720h) ==
        waits(Reason::limit_below_usage));
  CHECK(plan(put_back("missing pod memory usage"), noon + 2h) == resizes(1));
}

TEST_CASE("a resize that never finishes is put back, and never causes an eviction") {
  const Scene web = growing().answered(Answer::none);
  CHECK(plan(web, noon + 29min) == waits(Reason::resize_under_way));
  CHECK(plan(web, noon + 30min) == resizes(1, Reason::resize_stuck));
  CHECK(plan(planned(web, noon + 30min).applied(), noon + 31min) == waits(Reason::resize_stuck));
}

}  // namespace snug::test
