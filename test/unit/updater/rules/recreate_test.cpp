#include "test/unit/updater/situations.h"

namespace snug::test {

TEST_CASE("a limit that the process or Kubernetes 1.33 cannot lower in place takes an eviction") {
  const Scene reads = workload(2, app.with([](Container& c) { c.runtime.reads_memory_limit = true; }));
  const Scene old = workload(2, app).with([](Scene& s) { s.flags.kubernetes_minor = 33; });
  CHECK(plan(reads.with_target("app", 256_Mi), noon) == evicts(1));
  CHECK(plan(old.with_target("app", 256_Mi), noon) == evicts(1));
  CHECK(plan(reads.with_target("app", 256_Mi).in_mode(UpdateMode::in_place), noon) ==
        waits(Reason::limit_read_at_start));
  CHECK(plan(old.with_target("app", 256_Mi).in_mode(UpdateMode::in_place), noon) ==
        waits(Reason::limit_decrease_unsupported));
}

TEST_CASE("a CPU limit that the process read falls only with a restart") {
  const auto go = app.cpu(2_cores, 2_cores).with([](Container& c) { c.runtime.reads_cpu_limit = true; });
  const Scene web = workload(2, go).with_target("app", 500_m);
  CHECK(plan(web, noon) == evicts(1));
  CHECK(plan(web.in_mode(UpdateMode::in_place), noon) == waits(Reason::limit_read_at_start));
  CHECK(plan(workload(2, go.restarts_on(Resource::cpu)).with_target("app", 500_m), noon) == restarts(1));

  const Scene raised = settled(workload(1, go).tried().with_target("app", 4_cores), noon);
  CHECK(plan(raised, noon + 1h) == waits(Reason::raise_needs_restart));
  CHECK(plan(raised.restarted(noon + 1h), noon + 2h).holds.empty());
}

TEST_CASE("a revision is known by its hash, with or without the owner's name") {
  const auto with_revisions = [](const char* label, const char* update) {
    return plan(recreating(2).with([&](Scene& s) {
      s.owner.update_revision = update;
      std::ranges::for_each(s.pods, [&](Pod& pod) { pod.labels = {{"pod-template-hash", label}}; });
    }),
                noon);
  };
  CHECK(with_revisions("5f7c9d8b6", "my-web-5f7c9d8b6") == evicts(1));
  CHECK(with_revisions("my-web-5f7c9d8b6", "my-web-5f7c9d8b6") == evicts(1));
  CHECK(with_revisions("5f7c9d8b6", "my-web-84d6c7f59") == waits(Reason::other_revision));
}

TEST_CASE("a pod that keeps dying is not recreated with a limit below what it was seen to use") {
  const Scene web = after_kills(workload(2, small_app).with_policy(policy().at_most(450_Mi)), 3).with([](Scene& s) {
    s.pods.back().containers.front().skipped = true;
  });
  CHECK(plan(web.with_target("app", 300_Mi).using_memory(400_Mi), noon + 3min) == waits(Reason::memory_in_use));
  CHECK(plan(web.with_target("app", 300_Mi).with([](Scene& s) { s.memory.clear(); }), noon + 3min) ==
        evicts(1, Reason::raise_ineffective));
}

TEST_CASE("no pod is evicted whose replacement would not be better") {
  const Scene web = recreating(2);
  const Scene full = web.with([](Scene& s) { s.node.requested = s.node.allocatable; });
  CHECK(plan(web, noon, {.admission_works = false}) == waits(Reason::admission_down));
  CHECK(plan(web.with([](Scene& s) { s.owner.holds_back_template = true; }), noon) == waits(Reason::other_revision));
  CHECK(plan(web.with_target("app", 100_Mi).using_memory(200_Mi), noon) == waits(Reason::memory_in_use));
  CHECK(plan(web.with_target("app", 100_Mi).with([](Scene& s) { s.memory.clear(); }), noon) ==
        waits(Reason::usage_unknown));
  CHECK(plan(full, noon) == waits(Reason::no_room));
  CHECK(plan(full.with([](Scene& s) { s.surroundings.declared_nodes = {{4_cores, 8_Gi}}; }), noon) == evicts(1));
}

TEST_CASE("no pod is evicted whose replacement would preempt, or might not be able to take the node with room") {
  const Scene full = recreating(2).with([](Scene& s) {
    s.node.requested = s.node.allocatable;
    s.node.pods_by_priority = {{0, 5}};
  });
  const Scene picky = full.with([](Scene& s) {
    for (Pod& each : s.pods) {
      each.placement.has_other_needs = true;
    }
  });
  CHECK(plan(full.with_other_node({8_cores, 8_Gi}), noon) == evicts(1));
  CHECK(plan(picky.with_other_node({8_cores, 8_Gi}), noon) == waits(Reason::no_room));

  const Scene shrinking = full.with_target("app", 20_m, 128_Mi);
  CHECK(plan(shrinking, noon) == evicts(1));
  CHECK(plan(shrinking.with([](Scene& s) { s.pods[0].priority = s.pods[1].priority = 1000; }), noon) ==
        waits(Reason::no_room));
}

TEST_CASE("no pod is evicted whose replacement would have a CPU limit too near what a replica has used") {
  const Scene web = workload(2, roomy).in_mode(UpdateMode::recreate).with_target("app", 25_m);
  CHECK(plan(web.with([](Scene& s) { s.cpu_peak = 83_m; }), noon) == evicts(1));
  CHECK(plan(web.with([](Scene& s) { s.cpu_peak = 84_m; }), noon) == waits(Reason::cpu_in_use));
}

}  // namespace snug::test
