#include "test/unit/updater/scene.h"
#include "updater/disruption_limit.h"

namespace snug::test::disrupting {
namespace {

const ContainerBuilder app = container("app").cpu(100_m).memory(256_Mi, 256_Mi);

Scene restarting(int replicas) {
  return workload(replicas, app.restarts_on(Resource::memory)).with_target("app", 512_Mi);
}
Scene recreating(int replicas) {
  return workload(replicas, app).in_mode(UpdateMode::recreate).with_target("app", 512_Mi);
}

Pdb pdb_reserved_at(Time stamp) {
  Pdb pdb = pdb_allowing(0);
  pdb.disrupted_pods["web-0"] = stamp;
  return pdb;
}

bool does(const Plan& plan, Action::Kind kind) { return std::ranges::count(plan.actions, kind, &Action::kind) > 0; }

}  // namespace

TEST_CASE("a restarting resize waits while the PDB allows no disruption") {
  CHECK(plan(restarting(3), pdb_allowing(0), noon) == waits(Reason::pdb_exhausted));
}

TEST_CASE("a restarting resize takes one disruption from the PDB") {
  const Plan next = plan(restarting(6), pdb_allowing(2), noon);
  REQUIRE(next == restarts(1));
  CHECK(next.actions.front().pdb_entry == PdbEntry{{"shop", "web"}, "", 1, noon});
}

TEST_CASE("a reservation is renewed until the container has restarted and the pod is Ready") {
  const Scene sent = restarting(3).after(plan(restarting(3), pdb_allowing(1), noon));
  const Pdb pdb = pdb_reserved_at(noon);
  const auto seen = [&](const Scene& web) { return web.after(plan(web, pdb, noon + 10s)); };
  const Scene back = seen(sent.applied().restarted(noon + 10s));

  CHECK(plan(sent, pdb, noon + 39s).actions.empty());
  CHECK(does(plan(sent, pdb, noon + 40s), Action::Kind::renew));
  CHECK(does(plan(sent, pdb_allowing(1), noon + 10s), Action::Kind::renew));
  CHECK_FALSE(does(plan(seen(sent.applied()), pdb, noon + 20s), Action::Kind::release));
  CHECK_FALSE(
      does(plan(back.with_first_pod([](Pod& pod) { pod.ready = false; }), pdb, noon + 20s), Action::Kind::release));
  CHECK(does(plan(back, pdb, noon + 20s), Action::Kind::release));
  // An entry with another stamp is an eviction's.
  CHECK(plan(back, pdb_reserved_at(noon + 15s), noon + 20s).actions.empty());
}

TEST_CASE("a restarting resize that is not taken is withdrawn, and released once the kubelet has seen that") {
  const Scene sent = restarting(3).after(plan(restarting(3), pdb_allowing(1), noon));
  const Pdb pdb = pdb_reserved_at(noon);
  CHECK(plan(sent.answered(ResizeCondition::Reason::deferred), pdb, noon + 1s) == resizes(1, Reason::resize_deferred));
  CHECK(plan(sent, pdb, noon + 59s) == changes_nothing);
  REQUIRE(plan(sent, pdb, noon + 60s) == resizes(1, Reason::resize_stuck));

  const Scene withdrawn = sent.after(plan(sent, pdb, noon + 60s));
  CHECK_FALSE(does(plan(withdrawn, pdb, noon + 70s), Action::Kind::release));
  CHECK(does(plan(withdrawn.applied(), pdb, noon + 70s), Action::Kind::release));
}

TEST_CASE("restarts and evictions need the same things") {
  const bool evicting = GENERATE(false, true);
  const Scene web = evicting ? recreating(4) : restarting(4);
  const auto disrupts = [&](int pods, Reason reason = Reason::outside_bounds) {
    return evicting ? evicts(pods, reason) : restarts(pods, reason);
  };
  const auto all_pods = [&](const auto& change) {
    return web.with([&](Scene& s) { std::ranges::for_each(s.pods, change); });
  };
  Pdb pdb = pdb_allowing(1);

  SECTION("enough replicas, and no more than half of them down") {
    CHECK(plan(web, noon) == disrupts(2));
    CHECK(plan(planned(web, noon), noon + 1s) == waits(Reason::eviction_tolerance));
    CHECK(plan(web.with([](Scene& s) { s.owner.replicas = 8; }), noon) == waits(Reason::eviction_tolerance));
    CHECK(plan(web.with([](Scene& s) { s.vpa.min_replicas = 5; }), noon) == waits(Reason::min_replicas));
  }
  SECTION("one PDB whose status can be trusted") {
    CHECK(plan(web, pdb, noon) == disrupts(1));
    CHECK(plan(web, noon, {.pdbs = {&pdb, &pdb}}) == waits(Reason::pdb_overlap));
    pdb.status_current = false;
    CHECK(plan(web, pdb, noon) == waits(Reason::pdb_stale));
    pdb.sync_failed = true;
    CHECK(plan(web, pdb, noon) == waits(Reason::pdb_sync_failed));
    pdb.selector.reset();
    CHECK(plan(web, pdb, noon) == disrupts(2));
  }
  SECTION("the cluster-wide allowance") {
    CHECK(plan(web, noon, {.allowance = {.disruptions = 1}}) == disrupts(1));
    CHECK(plan(web, noon, {.allowance = {.disruptions = 0}}) == waits(Reason::rate_limited));
  }
  SECTION("a pod that nothing protects") {
    CHECK(plan(all_pods([](Pod& pod) { pod.do_not_disrupt = true; }), noon) == waits(Reason::do_not_disrupt));
    CHECK(plan(all_pods([](Pod& pod) { pod.owner = {"batch", "Job", "import"}; }), noon) == waits(Reason::running_job));
    CHECK(plan(web.with([](Scene& s) { s.vpa.paused_until = Time::max(); }), noon) == waits(Reason::paused));
    CHECK(plan(web.with_first_pod([](Pod& pod) { pod.labels = {{"pod-template-hash", "next"}}; }), noon) ==
          waits(Reason::rollout));
  }
  SECTION("a pod that is outside the bounds, or half a day old") {
    const Scene within = web.with([](Scene& s) { s.vpa.recommendation["app"].lower_bound.memory = 100_Mi; });
    CHECK(plan(within, noon) == waits(Reason::within_bounds));
    CHECK(plan(within, noon + 11h) == disrupts(2, Reason::drifted));
  }
  SECTION("the VPA's evictionRequirements") {
    const auto requiring = [&](bool higher) {
      return web.with([=](Scene& s) { s.vpa.eviction_requirements = {{{.memory = true}, higher}}; });
    };
    CHECK(plan(requiring(false), noon) == waits(Reason::eviction_requirements));
    CHECK(plan(requiring(true), noon) == disrupts(2));
  }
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

TEST_CASE("the next eviction waits for the replacement, and does not come if that arrives unchanged") {
  const Scene evicted = planned(recreating(2), noon);
  const auto replaced_by = [&](const Container& c) {
    return evicted.with_first_pod([&](Pod& first) { first = pod(c).named("new").running(noon + 1s); });
  };
  CHECK(plan(evicted.with([](Scene& s) { s.vpa.min_replicas = 1; }), noon + 1min) == waits(Reason::eviction_tolerance));
  CHECK(plan(replaced_by(app.memory(512_Mi, 512_Mi)), noon + 1min) == evicts(1));

  const Scene stopped = planned(replaced_by(app), noon + 1min);
  CHECK(plan(stopped, noon + 30min) == waits(Reason::replacement_unchanged));
  CHECK(plan(stopped, noon + 31min) == evicts(1));
}

TEST_CASE("an eviction that got no answer may still arrive, so no other pod goes in its place") {
  const auto failed = [](Reason reason) {
    return planned(recreating(2), noon).with_first_pod([&](Pod& pod) {
      pod.deleting = false;
      pod.record.failures = {.reason = reason, .last = noon};
    });
  };
  CHECK(plan(failed(Reason::api_error), noon + 29s) == waits(Reason::eviction_tolerance));
  CHECK(plan(failed(Reason::api_error), noon + 30s) == evicts(1));
  CHECK(plan(failed(Reason::pdb_exhausted), noon + 1s) == evicts(1));
}

TEST_CASE("the cluster-wide limit counts disruptions a minute, and those under way") {
  DisruptionLimit limit({.disruptions_per_minute = 3, .disruptions_at_once = 4});
  limit.charge({"shop", "web"}, plan(recreating(4), noon), noon);
  CHECK(limit.allowance(noon + 59s).disruptions == 1);
  CHECK(limit.allowance(noon + 60s).disruptions == 2);
  limit.charge({"shop", "web"}, {}, noon + 60s);
  CHECK(limit.allowance(noon + 60s).disruptions == 3);
}

TEST_CASE("upstream's rate limit has one bucket for evictions and one for resizes") {
  DisruptionLimit limit({.rate_limit = 0.5, .rate_burst = 2});
  limit.charge({"shop", "web"}, plan(recreating(4), noon), noon);
  CHECK(limit.allowance(noon + 1s).resizes == 2);
  CHECK(limit.allowance(noon + 1s).evictions == 0);
  CHECK(limit.allowance(noon + 2s).evictions == 1);
  CHECK(plan(recreating(4), noon, {.allowance = limit.allowance(noon)}) == waits(Reason::rate_limited));
}

}  // namespace snug::test::disrupting
