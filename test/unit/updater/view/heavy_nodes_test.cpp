#include "test/unit/updater/situations.h"

namespace snug::test {
namespace {

/// Three pods at the shared target, of which the first is on a heavy node.
Scene agents_with_own(Bytes target) {
  return workload(3, container("app").memory(200_Mi, 4_Gi))
      .with_target("app", 200_Mi)
      .with_history()
      .tried()
      .with([&](Scene& s) {
        s.pods.front().node = "heavy";
        s.vpa.observed->own_sizes["app"]["heavy"] = {.target = {none, target}};
      });
}

Scene with_own_target(const Scene& scene, Bytes target) {
  return scene.with([&](Scene& s) { s.vpa.observed->own_sizes["app"]["heavy"].target.memory = target; });
}

}  // namespace

TEST_CASE("only the pod on a heavy node is brought to its own size, and nothing is held") {
  const Scene agents = agents_with_own(1_Gi);
  CHECK(new_size(plan(agents, noon)).requests.memory == 1_Gi);
  const Plan at_rest = plan(planned(agents, noon).applied(), noon + 1h);
  CHECK(at_rest == changes_nothing);
  CHECK(at_rest.holds.empty());
}

TEST_CASE("a heavy pod is evicted by its own bounds, not the shared ones") {
  const Scene agents = planned(agents_with_own(1_Gi), noon).applied().in_mode(UpdateMode::recreate).with([](Scene& s) {
    s.pods.front().started = noon;
  });
  CHECK(plan(with_own_target(agents, 800_Mi), noon + 1h) == changes_nothing);
  CHECK(plan(with_own_target(agents, 600_Mi), noon + 1h) == evicts(1));
}

TEST_CASE("harm after a heavy pod's decrease sets no floor for the other nodes") {
  const Scene grown = planned(agents_with_own(1_Gi), noon).applied();
  const Scene shrunk =
      planned(planned(with_own_target(planned(grown, noon + 1min), 600_Mi), noon + 1h).applied(), noon + 61min);
  const Scene harmed = planned(shrunk.killed(noon + 62min), noon + 62min);
  CHECK(harmed.pods.front().containers.front().resources.requests.memory == 1_Gi);
  CHECK(harmed.vpa.record.floors.empty());
}

TEST_CASE("a kill at a limit that stayed sets no floor for the other nodes, though its own is not yet known as heavy") {
  const Scene web =
      workload(3, container("app").memory(512_Mi, 1_Gi)).with_target("app", 200_Mi).with_history().tried();
  const auto floors_after_a_kill = [&](const std::string& kind) {
    const Scene owned = web.with([&](Scene& s) {
      for (Pod& pod : s.pods) {
        pod.owner = OwnerRef{"apps", kind, "web-1"};
      }
    });
    const Scene harmed = planned(settled(owned, noon).killed(noon + 1min), noon + 1min);
    CHECK(harmed.pods.front().containers.front().resources.requests.memory >= 512_Mi);
    return harmed.vpa.record.floors.size();
  };
  CHECK(floors_after_a_kill("DaemonSet") == 0);
  CHECK(floors_after_a_kill("ReplicaSet") == 1);
}

}  // namespace snug::test
