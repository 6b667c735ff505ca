#include "test/unit/updater/scene.h"
#include "updater/execution.h"

namespace snug::test::resizing {
namespace {

using Answer = ResizeCondition::Reason;

const ContainerBuilder app = container("app").cpu(100_m).memory(1_Gi, 1_Gi);

/// One pod whose CPU request was raised to 2 cores at noon.
Scene growing(UpdateMode mode = UpdateMode::in_place_or_recreate) {
  const Scene web = workload(1, app).in_mode(mode).tried().with([](Scene& s) { s.vpa.min_replicas = 1; });
  return planned(web.with_target("app", 2_cores), noon);
}

/// One pod whose memory was lowered to 256Mi at noon.
Scene shrunk() {
  return planned(planned(workload(1, app).tried().with_target("app", 256_Mi), noon).applied(), noon + 2s);
}

}  // namespace

TEST_CASE("a pod at or near its target is left alone") {
  CHECK(plan(workload(3, app).with_target("app", 101_m, 1000_Mi), noon) == changes_nothing);
  CHECK(plan(workload(3, app), noon) == changes_nothing);
}

TEST_CASE("each mode brings a change in its own way") {
  const Scene web = workload(2, app).tried().with_target("app", 300_m);
  CHECK(plan(web.in_mode(UpdateMode::off), noon) == changes_nothing);
  CHECK(plan(web.in_mode(UpdateMode::initial), noon) == changes_nothing);
  CHECK(plan(web.in_mode(UpdateMode::recreate), noon) == evicts(1));
  CHECK(plan(web.in_mode(UpdateMode::automatic), noon) == evicts(1));
  CHECK(plan(web.in_mode(UpdateMode::in_place_or_recreate), noon) == resizes(2));
  CHECK(plan(web.in_mode(UpdateMode::in_place), noon) == resizes(2));
}

TEST_CASE("a free change needs no budget and no second replica") {
  CHECK(plan(workload(1, app).with_target("app", 300_m), pdb_allowing(0), noon) == resizes(1));
}

TEST_CASE("the free part goes out while the restart waits") {
  const Scene web = workload(1, app.restarts_on(Resource::memory)).with_target("app", 300_m, 2_Gi);
  CHECK(new_size(plan(web, noon)) == app.cpu(300_m).resources);
}

TEST_CASE("the first resize goes to one pod") {
  const Scene web = workload(4, app).with_target("app", 300_m);
  REQUIRE(plan(web, noon) == resizes(1));
  const Scene sent = planned(web, noon);

  SECTION("and to another if there is no verdict in two minutes") {
    CHECK(plan(sent, noon + 119s) == waits(Reason::trial_under_way));
    CHECK(plan(sent, noon + 120s) == resizes(1));
  }
  SECTION("and to the rest once it has applied without a restart") {
    CHECK(plan(planned(sent.applied(), noon + 2s), noon + 5s) == resizes(3));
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

TEST_CASE("a limit that the process or Kubernetes 1.33 cannot lower in place takes an eviction") {
  const Scene reads = workload(2, app.with([](Container& c) { c.runtime.reads_memory_limit = true; }));
  const Scene old = workload(2, app).with([](Scene& s) { s.settings.kubernetes_minor = 33; });
  CHECK(plan(reads.with_target("app", 256_Mi), noon) == evicts(1));
  CHECK(plan(old.with_target("app", 256_Mi), noon) == evicts(1));
  CHECK(plan(reads.with_target("app", 256_Mi).in_mode(UpdateMode::in_place), noon) ==
        waits(Reason::limit_read_at_start));
  CHECK(plan(old.with_target("app", 256_Mi).in_mode(UpdateMode::in_place), noon) ==
        waits(Reason::limit_decrease_unsupported));
}

TEST_CASE("a raise by someone else is that pod's floor for a day") {
  const Scene web = planned(growing().applied(), noon + 2s).with_first_pod([](Pod& pod) {
    pod.containers.front().resources.requests.cpu = 4_cores;
  });
  const Scene seen = planned(web.applied(), noon + 1h);
  CHECK(plan(seen, noon + 24h) == waits(Reason::floor));
  CHECK(plan(seen, noon + 25h) == resizes(1));
}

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

TEST_CASE("what room a node has left goes to one pod") {
  const Scene web =
      workload(2, app).in_mode(UpdateMode::in_place).tried().with_target("app", 2_cores).with([](Scene& s) {
        s.node.requested = {15_cores, 2_Gi};
        for (Pod& pod : s.pods) {
          pod.record.refusals = {{Reason::resize_deferred, {{"app", {.requests = {2_cores}}}}, noon}};
        }
      });
  CHECK(plan(web, noon + 5min) == resizes(1, Reason::resize_deferred));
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
    return workload(2, c).with_target("app", 2_Gi).with([](Scene& s) { s.settings.kubernetes_minor = 33; });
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

TEST_CASE("the condition of an earlier resize says nothing about this one") {
  const Scene web = growing().answered(Answer::infeasible).with_first_pod([](Pod& pod) { ++pod.generation; });
  CHECK(plan(web, noon + 1min) == waits(Reason::resize_under_way));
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

TEST_CASE("harm soon after a decrease restores the last good size, for a day") {
  const Scene unready = shrunk().with_first_pod([](Pod& pod) { pod.ready = false; });
  CHECK(new_size(plan(shrunk().killed(noon + 1min), noon + 1min)) == app.resources);
  CHECK(plan(unready, noon + 1min) == resizes(1, Reason::harm_after_decrease));
  CHECK(plan(unready, noon + 1h) == changes_nothing);

  const Scene restored = planned(planned(unready, noon + 1min).applied().restarted(noon + 2min), noon + 2min);
  CHECK(plan(restored, noon + 24h) == waits(Reason::floor));
  CHECK(plan(restored, noon + 25h) == resizes(1));
}

TEST_CASE("a pod that snug made too large to schedule goes back, unless a declared node would hold it") {
  const Scene web =
      workload(2, app).with_target("app", 8_cores).in_mode(UpdateMode::initial).with_first_pod([](Pod& p) {
        p = pod(app.cpu(8_cores)).named("new");
        p.record = {.original = {{"app", app.resources}}, .intended = sizes_of(p)};
        p.unschedulable_since = noon;
      });
  CHECK(new_size(plan(web, noon)) == app.resources);
  CHECK(plan(web.with([](Scene& s) { s.surroundings.declared_nodes = {{32_cores, 64_Gi}}; }), noon) == changes_nothing);
}

TEST_CASE("the CPU request follows the load only where that is free, and stops once a raise is Deferred") {
  const auto load = [](Millicores cpu) { return [=](Scene& s) { s.vpa.following = {{{"app", cpu}}, noon + 2h}; }; };
  const auto held = [&](const Container& c) {
    return workload(1, c).tried().with_target("app", 1_cores).with(load(200_m));
  };
  const ContainerBuilder busy = app.cpu(1_cores, 2_cores);
  CHECK(new_size(plan(held(busy), noon)) == app.cpu(200_m, 2_cores).resources);
  CHECK(plan(held(busy), noon + 2h) == changes_nothing);
  CHECK(plan(held(busy.restarts_on(Resource::cpu)), noon) == changes_nothing);
  CHECK(plan(held(busy.cpu(1_cores, 1_cores)), noon) == changes_nothing);

  const Scene morning = planned(planned(held(busy), noon).applied().with(load(900_m)), noon + 1h);
  CHECK(planned(morning.answered(Answer::deferred), noon + 1h).vpa.record.no_following_until == noon + 25h);
}

TEST_CASE("a boost ends once the pod has been Ready for long enough") {
  const Scene web = workload(1, app.cpu(900_m).with([](Container& c) { c.before_boost = app.resources; }))
                        .with_target("app", 300_m)
                        .with([](Scene& s) { s.vpa.boost = {.factor = 3, .duration = 2h}; });
  CHECK(plan(web, noon) == waits(Reason::boosted));
  CHECK(new_size(plan(web, noon + 1h)).requests.cpu == 300_m);
  CHECK(new_size(plan(web.in_mode(UpdateMode::off), noon + 1h)).requests.cpu == 100_m);
  CHECK(plan(web.with([](Scene& s) { s.settings.in_place = false; }), noon + 1h) == waits(Reason::in_place_disabled));
}

}  // namespace snug::test::resizing
