#include "model/new_pod.h"
#include "test/unit/updater/situations.h"

namespace snug::test {
namespace {

const ContainerBuilder ample = container("app").cpu(100_m).memory(1_Gi, 2_Gi);

auto requesting(Bytes request, std::optional<Bytes> to_start = none) {
  return [=](Scene& s) {
    s.vpa.following = {.expires = noon + 2h, .memory = {{"app", request}}};
    if (to_start) {
      s.vpa.following->memory_to_start["app"] = *to_start;
    }
  };
}

/// Its target is 500Mi, its peak 400Mi, and 100Mi covers its usual use.
Scene spiky(const Container& container = ample, int replicas = 1) {
  return workload(replicas, container)
      .tried()
      .with_target("app", 500_Mi)
      .with_vpa([](const VpaBuilder& v) { return v.with_a_day_of("app", 400_Mi); })
      .with([](Scene& s) {
        s.vpa.observed->algorithm = Algorithm::lean;
        s.vpa.min_replicas = 1;
      })
      .with(requesting(100_Mi));
}

std::optional<Bytes> next_request(const Scene& scene, Time now = noon) {
  return new_size(plan(scene, now)).requests.memory;
}

auto pressed_with(Bytes room) {
  return [=](Scene& s) {
    s.node.memory_pressure = true;
    s.node.requested.memory = s.node.allocatable.memory - room;
  };
}

}  // namespace

TEST_CASE("the memory request follows use below the target, and the limit stays") {
  CHECK(plan(spiky(), noon) == resizes(1, Reason::following_load));
  CHECK(new_size(plan(spiky(), noon)) == ample.memory(100_Mi, 2_Gi).resources);
  CHECK(next_request(spiky(ample.memory(1_Gi))) == 100_Mi);
  CHECK(next_request(spiky().with(requesting(600_Mi))) == 500_Mi);
  CHECK(next_request(spiky().with_policy(policy().at_least(300_Mi))) == 300_Mi);
}

TEST_CASE("it rests at the target unless the pod is Burstable, its limit leaves room and a raise is free") {
  CHECK(next_request(spiky(), noon + 2h) == 500_Mi);
  CHECK(next_request(spiky(ample.restarts_on(Resource::memory))) == 500_Mi);
  CHECK(next_request(spiky().with_vpa([](const VpaBuilder& v) { return v.with_limits(LimitRule::proportional); })) ==
        500_Mi);
  CHECK(plan(spiky(ample.memory(420_Mi, 420_Mi)).with_policy(policy().only_requests()), noon).actions.empty());
  CHECK(plan(spiky(ample.cpu(1_cores, 1_cores).memory(1_Gi, 1_Gi)), noon) == waits(Reason::guaranteed_waste));
  CHECK(plan(spiky().young(), noon) == waits(Reason::low_confidence));
  CHECK(plan(spiky().with([](Scene& s) { s.hpas = {{.utilisation = {{"", {.memory = true}}}}}; }), noon) ==
        waits(Reason::hpa_conflict));
}

TEST_CASE("a request just below what it must cover still rises") {
  CHECK(next_request(settled(spiky(), noon).with(requesting(101_Mi)), noon + 1min) == 102_Mi);
}

TEST_CASE("a container that starts has what its start needs, at admission and after a restart") {
  const Scene web = settled(spiky().with(requesting(100_Mi, 300_Mi)), noon);
  CHECK(size_in(web).requests.memory == 100_Mi);
  const Scene restarted = settled(web.restarted(noon + 30min), noon + 30min);
  CHECK(size_in(restarted).requests.memory == 300_Mi);
  CHECK(next_request(restarted, noon + 40min) == 100_Mi);

  const Pod arrived = as_arrived(pod(ample), {});
  const VpaSettings settings = settings_for(web.vpa, {});
  const NewPod admitted = admit({arrived, web.vpa, settings, noon}, {});
  CHECK(admitted.boosted.at("app") == ample.memory(300_Mi, 2_Gi).resources);
  CHECK(admitted.record.followed_memory == ByName<Bytes>{{"app", 500_Mi}});
}

TEST_CASE("under lean, memory pressure returns the request to the peak as far as it fits") {
  const Scene web = settled(spiky(), noon);
  CHECK(next_request(web.with(pressed_with(1_Gi)), noon + 1min) == 400_Mi);
  CHECK(next_request(web.with(pressed_with(50_Mi)), noon + 1min) == 150_Mi);
  CHECK(plan(web.with(pressed_with(0_B)), noon + 1min).actions.empty());
  CHECK(next_request(spiky().with(pressed_with(0_B))) == 400_Mi);

  // The room is there only once.
  CHECK(plan(settled(spiky(ample, 2), noon).with(pressed_with(50_Mi)), noon + 1min) ==
        resizes(1, Reason::following_load));
}

TEST_CASE("a memory request that followed use returns to the target once nothing follows any more") {
  Scene web = settled(spiky(), noon);
  REQUIRE(has_leftovers(web.pods.front()));
  SECTION("another mode") { web.vpa.mode = GENERATE(UpdateMode::off, UpdateMode::initial, UpdateMode::recreate); }
  SECTION("another algorithm") { web.vpa.following.reset(); }
  SECTION("no VPA") {
    web.vpa = vpa(UpdateMode::off);
    web.vpa_deleted = true;
  }
  web = settled(web, noon + 1min);
  CHECK(size_in(web) == ample.memory(500_Mi, 2_Gi).resources);
  CHECK_FALSE(has_leftovers(web.pods.front()));
}

TEST_CASE("a raise that finds no room evicts the pod only once its request is a tenth short") {
  const auto evicted_for = [](Bytes request) {
    Scene web = settled(spiky(), noon).with(requesting(request)).with_other_node({8_cores, 8_Gi});
    web.node.requested.memory = web.node.allocatable.memory;
    web = planned(web, noon + 1min).answered(Answer::deferred);
    for (Time at = noon + 2min; at < noon + 30min; at += 1min) {
      const Plan next = plan(web, at);
      if (does(next, Action::Kind::evict)) {
        return true;
      }
      web = web.after(next);
      web = size_in(web).requests.memory == 100_Mi ? web.applied() : web.answered(Answer::deferred);
    }
    return false;
  };
  CHECK_FALSE(evicted_for(108_Mi));
  CHECK(evicted_for(150_Mi));
}

TEST_CASE("memory stops following once a node has refused to resize it") {
  const Scene web = spiky().with_first_pod([](Pod& pod) {
    pod.record.refusals = {
        {.reason = Reason::node_refuses_resize, .asked = {{"app", {.requests = {.memory = 100_Mi}}}}, .at = noon}};
  });
  const Plan next = plan(web, noon);
  CHECK(next.record.value().no_memory_following_until == noon + 24h);
  CHECK(new_size(next).requests.memory == 500_Mi);
}

}  // namespace snug::test
