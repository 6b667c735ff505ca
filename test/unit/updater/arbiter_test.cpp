#include "test/unit/updater/situations.h"

namespace snug::test {

TEST_CASE("restarts and evictions need the same things") {
  const bool evicting = GENERATE(false, true);
  const Scene web = evicting ? recreating_after_the_first(4) : restarting(4);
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
  SECTION("the PDB's budget, unless the pod is not Ready and the PDB always allows that") {
    const Scene down = all_pods([](Pod& pod) { pod.ready = false; });
    pdb.disruptions_allowed = 0;
    pdb.desired_healthy = 3;
    CHECK(plan(down, pdb, noon) == waits(Reason::pdb_exhausted));
    pdb.always_allows_unready = true;
    CHECK(plan(web, pdb, noon) == waits(Reason::pdb_exhausted));
    pdb.status_current = false;
    CHECK(plan(down, pdb, noon) == disrupts(evicting ? 2 : 1));
  }
  SECTION("a pod whose protection has ended") {
    const Scene guarded = all_pods([](Pod& pod) { pod.protected_until = noon + 30min; });
    CHECK(plan(guarded, noon) == waits(Reason::do_not_disrupt));
    CHECK(plan(guarded, noon).look_again == noon + 30min);
    CHECK(plan(guarded, noon + 30min) == disrupts(2));
  }
  SECTION("a gain, which under a pod-level request only a higher limit is") {
    const Scene shared = all_pods([](Pod& pod) { pod.pod_resources.requests.memory = 1_Gi; }).with([](Scene& s) {
      s.flags.kubernetes_minor = 36;
    });
    CHECK(plan(shared, noon) == disrupts(2));
    CHECK(plan(shared.with_target("app", 128_Mi), noon) == waits(Reason::pod_resources));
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
    CHECK(plan(within, pdb, noon + 11h) == disrupts(1, Reason::drifted));
  }
  SECTION("the VPA's evictionRequirements") {
    const auto requiring = [&](bool higher) {
      return web.with([=](Scene& s) { s.vpa.eviction_requirements = {{{.memory = true}, higher}}; });
    };
    CHECK(plan(requiring(false), noon) == waits(Reason::eviction_requirements));
    CHECK(plan(requiring(true), noon) == disrupts(2));
  }
}

TEST_CASE("a new VPA disrupts nothing for one interval, but resizes freely") {
  const auto is_new = [](Scene& s) { s.vpa.created = noon; };
  CHECK(plan(recreating(2).with(is_new), noon + 60s) == waits(Reason::new_vpa));
  CHECK(plan(restarting(2).with(is_new), noon + 60s) == waits(Reason::new_vpa));
  CHECK(plan(recreating(2).with(is_new), noon + 61s) == evicts(1));
  CHECK(plan(workload(1, app).with_target("app", 300_m).with(is_new), noon) == resizes(1));
}

}  // namespace snug::test
