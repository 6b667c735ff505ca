#include "test/unit/updater/situations.h"

namespace snug::test {

TEST_CASE("no budget, pause or missing usage delays a raise") {
  const Scene web =
      workload(1, small_app.restarts_on(Resource::memory)).in_mode(UpdateMode::recreate).with([](Scene& s) {
        s.vpa.paused_until = Time::max();
        s.memory.clear();
      });
  const Pdb pdb = pdb_allowing(0);
  CHECK(plan(web.killed(noon), noon,
             {.pdbs = {&pdb}, .allowance = {0, 0, 0}, .admission_works = false, .cache_fresh = false}) ==
        resizes(1, Reason::oom_killed));
}

TEST_CASE("a raise is the pod's floor for a day") {
  const Scene web = after_kills(workload(1, small_app).tried().with_target("app", 250_Mi), 1).restarted(noon + 5s);
  CHECK(plan(web, noon + 23h) == changes_nothing);
  CHECK(plan(web, noon + 25h) == resizes(1));
}

TEST_CASE("after trouble that was no kill, Ready pods wait for a canary, and restarts for the PDB") {
  const auto crashing = [](const Container& c) {
    return workload(4, c)
        .resized_to(cut.memory(1_Gi, 4_Gi))
        .with_target("app", 25_m, 1_Gi)
        .with_first_pod([](Pod& pod) {
          pod.ready = false;
          pod.containers.front().status.crash_looping = true;
          pod.containers.front().status.running_since.reset();
        });
  };
  CHECK(plan(crashing(roomy), noon) == resizes(2, Reason::trouble_below_template));

  const Scene first_is_back = settled(crashing(roomy.restarts_on(Resource::cpu)), noon).restarted(noon + 5s);
  CHECK(size_in(first_is_back) == roomy.resources);
  CHECK(plan(first_is_back, pdb_allowing(0), noon + 10s) == waits(Reason::pdb_exhausted));
}

TEST_CASE("a request takes what room its node has, and so does not hold up the limit") {
  const Scene web = workload(1, small_app).killed(noon).with([](Scene& s) { s.node.requested.memory = 64_Gi - 30_Mi; });
  CHECK(new_size(plan(web, noon)) == small_app.memory(280_Mi, 350_Mi).resources);
}

TEST_CASE("a request that snug lowered returns to the template's once an HPA scales on it") {
  const auto with_hpa = [](Scene& s) { s.hpas = {{.utilisation = {{"", {.cpu = true}}}}}; };
  const Scene web = workload(1, roomy).resized_to(roomy.cpu(25_m, 2_cores)).with_target("app", 25_m).with_history();
  CHECK(new_size(plan(web.with(with_hpa), noon)) == roomy.resources);
  CHECK(new_size(plan(web.with(with_hpa).in_mode(UpdateMode::recreate), noon)) == roomy.resources);
}

}  // namespace snug::test
