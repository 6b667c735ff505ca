#include "test/unit/model/fitting.h"

namespace snug::test {
namespace {

const ContainerBuilder shipper = app.cpu(100_m).memory(1_Gi, 16_Gi);
const VpaBuilder larger = after_a_week(4_Gi, 3_Gi);

/// Large nodes with that much memory left, and tenants of priority 0.
Around with_free(std::initializer_list<Bytes> memory) {
  std::vector<Room> rooms;
  for (const Bytes each : memory) {
    rooms.push_back({{4_cores, each}});
  }
  return {.nodes = {{{8_cores, 64_Gi}}, std::make_shared<std::vector<Room>>(rooms), 0}};
}

Expected cut_to(Bytes request) { return gives(shipper.memory(request, 16_Gi), {Reason::no_room}); }
const Expected uncut = gives(shipper.memory(4_Gi, 16_Gi));

PodBuilder critical(const PodBuilder& given) {
  return given.with([](Pod& p) { p.priority = 1000; });
}

TEST_CASE("a new pod grows above its template only into free room") {
  CHECK(created(pod(shipper), larger, with_free({1_Gi, 4_Gi})) == uncut);
  CHECK(created(pod(shipper), larger, with_free({1_Gi, 3_Gi})) == cut_to(3_Gi));
  CHECK(created(pod(shipper), larger, with_free({100_Mi})) == cut_to(1_Gi));
  CHECK(created(pod(shipper), larger, with_free({})) == cut_to(1_Gi));
}

TEST_CASE("it leaves room for the replicas that come after it, and for the pods just admitted") {
  Around around = with_free({6_Gi, 4_Gi});
  around.missing = 5;
  CHECK(created(pod(shipper), larger, around) == cut_to(2_Gi));
  around.missing = 1;
  around.arrivals = {{{100_m, 4_Gi}, 1}};
  CHECK(created(pod(shipper), larger, around) == uncut);
  around.arrivals = {{{100_m, 4_Gi}, 3}};
  CHECK(created(pod(shipper), larger, around) == cut_to(1_Gi));
}

TEST_CASE("a node that holds as many pods as it may has no room") {
  Around around = with_free({});
  around.nodes.rooms =
      std::make_shared<std::vector<Room>>(std::vector<Room>{{{4_cores, 32_Gi}, 0}, {{4_cores, 2_Gi}, 1}});
  CHECK(created(pod(shipper), larger, around) == cut_to(2_Gi));
}

TEST_CASE("a limit that a kill called for is given without room, and a Guaranteed request with it") {
  const auto guaranteed = app.cpu(100_m, 100_m).memory(1_Gi, 1_Gi);
  const auto killed = after_a_kill(after_a_week(1500_Mi, 1_Gi), 1229_Mi);
  CHECK(created(pod(guaranteed), killed, with_free({1_Gi})) ==
        gives(guaranteed.memory(1229_Mi, 1229_Mi), {Reason::no_room}));
}

TEST_CASE("a pod that preempts nobody may wait for a node while its workload has its Ready pods") {
  Around around = with_free({2_Gi});
  around.replicas = 2;
  around.pods = {pod(shipper).named("a").running(), pod(shipper).named("b").running()};
  CHECK(created(pod(shipper), larger, around) == uncut);
  CHECK(created(critical(pod(shipper)), larger, around) == cut_to(2_Gi));
  CHECK(created(critical(pod(shipper)).with([](Pod& p) { p.preempts = false; }), larger, around) == uncut);
  CHECK(created(pod(shipper), larger.with([](Vpa& v) { v.record.backoff = {noon + 1min}; }), around) == cut_to(2_Gi));

  SECTION("but not if it could never be resized back") { around.flags.in_place = false; }
  SECTION("nor if its owner seems to need none") { around.unforeseen = true; }
  SECTION("nor if a pod is down") { around.pods.back().ready = false; }
  CHECK(created(pod(shipper), larger, around) == cut_to(2_Gi));
}

TEST_CASE("a pod that could preempt does not grow if an unknown number of its like may follow") {
  Around around = with_free({8_Gi});
  around.unforeseen = true;
  CHECK(created(critical(pod(shipper)), larger, around) == cut_to(1_Gi));
  CHECK(created(pod(shipper), larger, around) == uncut);
  around.vacancies = {{.room = {{4_cores, 8_Gi}}}};
  CHECK(created(critical(pod(shipper)), larger, around) == uncut);
}

TEST_CASE("a pod with a volume or a spread counts only on nodes that it surely can take") {
  const auto picky = pod(shipper).with([](Pod& p) { p.placement.has_other_needs = true; });
  CHECK(created(picky, larger, with_free({8_Gi, 4_Gi, 100_Mi})) == uncut);
  Around around = with_free({8_Gi, 2_Gi, 5_Gi});
  CHECK(created(picky, larger, around) == cut_to(2_Gi));
  around.vacancies = {{.room = {{4_cores, 5_Gi}}}};
  CHECK(created(picky, larger, around) == uncut);
}

TEST_CASE("a replacement counts on its predecessor's room unless it would preempt meanwhile") {
  Around around = with_free({2_Gi});
  around.vacancies = {{.room = {{4_cores, 2_Gi}}, .leaving = {{100_m, 2_Gi}, 1}}};
  CHECK(created(pod(shipper), larger, around) == uncut);
  CHECK(created(critical(pod(shipper)), larger, around) == cut_to(2_Gi));
  CHECK(created(critical(pod(shipper)).with([](Pod& p) { p.owner->kind = "StatefulSet"; }), larger, around) == uncut);
}

TEST_CASE("an install for one namespace does not enlarge a new pod that could preempt pods it cannot see") {
  Around around = with_free({8_Gi});
  around.sees_all_pods = false;
  CHECK(created(pod(shipper), larger, around) == uncut);
  CHECK(created(critical(pod(shipper)), larger, around) == cut_to(1_Gi));
}

TEST_CASE("a running pod that could preempt is resized only into its node's free room") {
  Around around = with_free({32_Gi});
  around.node = Node{.allocatable = {8_cores, 8_Gi}, .requested = {1_cores, 7_Gi}, .pods_by_priority = {{0, 1}}};
  CHECK(resized(pod(shipper), larger, around) == uncut);
  CHECK(resized(critical(pod(shipper)), larger, around) == cut_to(2_Gi));
}

TEST_CASE("a boost stays inside free room") {
  const auto boosting = after_a_week(1_Gi, 500_Mi).with([](Vpa& v) { v.boost = StartupBoost{.extra = 6_cores}; });
  const Scene scene(as_arrived(pod(shipper), {}), boosting, with_free({8_Gi}), noon);
  CHECK(admit(scene.terms(), scene.surroundings()).boosted.at("app").requests.cpu == 4_cores);
}

TEST_CASE("a new pod leaves room for the containers that a later webhook injects") {
  Around around = with_free({4_Gi});
  around.owner = owner_of(shipper);
  around.pods = {pod({shipper, container("vault-agent").memory(1_Gi)}).running()};
  around.replicas = 2;
  CHECK(created(pod(shipper), larger, around) == cut_to(3_Gi));

  around.nodes = {};
  around.quotas = {{.hard = {.requests = {.memory = 6_Gi}}, .used = {.requests = {.memory = 2_Gi}}}};
  CHECK(created(pod(shipper), larger, around) == gives(shipper.memory(2_Gi, 16_Gi), {Reason::quota}));
}

TEST_CASE("after a refusal a new pod gets its template's size, unless a quota has no room for that") {
  const auto refused = after_a_week(300_Mi, 200_Mi).with([](Vpa& v) { v.record.refusal = {.until = noon + 1s}; });
  CHECK(created(pod(shipper), refused) == gives(shipper, {Reason::pod_refused}));
  CHECK(created(pod(shipper), refused, {.quotas = {{.hard = {.requests = {.memory = 500_Mi}}}}}) ==
        gives(shipper.memory(300_Mi, 16_Gi)));
}

TEST_CASE("a template above a LimitRange's maximum for the pod is admitted at the largest size that passes") {
  const Around around{.limit_ranges = {{.whole_pod = true, .max = {.memory = 2_Gi}}}};
  const auto oversized = pod(app.memory(3_Gi, 4_Gi));
  CHECK(created(oversized, after_a_week(500_Mi, 400_Mi), around) ==
        gives(app.memory(500_Mi, 2_Gi), {Reason::limit_range}));
  CHECK(created(oversized, vpa().with_target("app", 500_Mi).young("app", 400_Mi), around).sizes.at("app") ==
        app.memory(2_Gi, 2_Gi).resources);
}

}  // namespace
}  // namespace snug::test
