#include "test/unit/updater/situations.h"

namespace snug::test {
namespace {

/// Two pods have grown from 1 core to 8 each, and fill their node.
Scene grown_to_fill() {
  return workload(2, app.cpu(1_cores))
      .tried()
      .resized_to(app.cpu(8_cores))
      .with_target("app", 8_cores)
      .with([](Scene& s) { s.node.requested.cpu = 16_cores; });
}

Scene with_pending_pod(const Scene& scene, Millicores request) {
  return scene.with([&](Scene& s) {
    s.pods.push_back(pod(app.cpu(request)).named("new").from_webhook());
    s.pods.back().unschedulable_since = noon;
  });
}

}  // namespace

TEST_CASE("pods give back the room that a pod of the template's size needs, until it has a node") {
  const Scene web = with_pending_pod(grown_to_fill(), 1_cores);
  CHECK(plan(web, noon + 29s) == changes_nothing);
  REQUIRE(plan(web, noon + 30s) == resizes(2, Reason::room_given_back));

  const Scene back = planned(web, noon + 30s).applied().with([](Scene& s) { s.node.requested.cpu = 2_cores; });
  CHECK(back.pods.front().containers.front().resources.requests.cpu == 1_cores);
  CHECK(plan(back, noon + 40s) == waits(Reason::room_given_back));
  CHECK(plan(back.with([](Scene& s) { s.pods.pop_back(); }), noon + 40s) == resizes(2));
}

TEST_CASE("they keep it if that would not be enough") {
  CHECK(plan(with_pending_pod(grown_to_fill(), 15_cores), noon + 1min) == changes_nothing);
}

TEST_CASE("pods give back the quota that a pod of the template's size needs") {
  const Scene web = grown_to_fill().with(
      [](Scene& s) { s.surroundings.quotas = {{.hard = {.requests = {16_cores}}, .used = {.requests = {16_cores}}}}; });
  CHECK(plan(web, noon) == changes_nothing);
  CHECK(plan(web.with([](Scene& s) { s.failed_create = {noon, "exceeded quota"}; }), noon) ==
        resizes(2, Reason::room_given_back));
}

}  // namespace snug::test
