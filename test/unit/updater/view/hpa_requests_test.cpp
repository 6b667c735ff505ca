#include "test/unit/updater/situations.h"

namespace snug::test {
namespace {

Scene with_total(const Scene& scene, Millicores total) {
  return scene.with([&](Scene& s) { s.vpa.observed->totals["app"].cpu = total; });
}

Scene with_replicas(const Scene& scene, int current, int desired) {
  return scene.with([&](Scene& s) {
    s.hpas.front().current_replicas = current;
    s.hpas.front().desired_replicas = desired;
  });
}

/// Two pods of one core rest under an HPA at 50%, and have used 200m together.
Scene resting() {
  const Scene web =
      workload(2, container("app").cpu(1_cores, 2_cores)).with_target("app", 110_m).with_history().tried();
  return with_replicas(with_total(web, 200_m).with([](Scene& s) {
    s.vpa.observed->algorithm = Algorithm::lean;
    s.hpas = {{.target_ref = s.vpa.target_ref,
               .max_replicas = 6,
               .utilisation = {{"", {.cpu = 50}}},
               .min_replicas = 2,
               .scaling_active = true}};
  }),
                       2, 2);
}

/// The CPU request of the first pod, a quarter of an hour after `at`.
std::optional<Millicores> request_after(Scene& scene, Time at) {
  scene = planned(planned(scene, at).applied(), at + 15min).applied();
  return scene.pods.front().containers.front().resources.requests.cpu;
}

}  // namespace

TEST_CASE("lean lowers a request only while its HPA rests at minReplicas") {
  const Scene web = resting();
  CHECK(plan(web, noon) == resizes(2));
  for (const Scene& other : {with_replicas(web, 2, 3), with_replicas(web, 3, 2), with_replicas(web, 0, 0),
                             web.with([](Scene& s) { s.hpas.front().scaling_active = false; }),
                             web.with([](Scene& s) { s.hpas.front().target_ref.kind = "Shop"; }),
                             web.with([](Scene& s) { s.hpas.push_back(Hpa(s.hpas.front())); }),
                             web.with([](Scene& s) { s.vpa.observed->totals.clear(); }),
                             web.with([](Scene& s) { s.vpa.observed->algorithm = Algorithm::adaptive; }),
                             web.with_first_pod([](Pod& p) { p.ready = false; })}) {
    CHECK(plan(other, noon) == waits(Reason::hpa_conflict));
  }
}

TEST_CASE("a request under an HPA changes once a day at most, and not while the HPA works") {
  Scene web = resting();
  CHECK(request_after(web, noon) == 230_m);
  CHECK(web.pods.front().containers.front().resources.limits.cpu == 2_cores);
  web = with_total(web, 400_m);
  CHECK(request_after(web, noon + 23h) == 230_m);
  web = with_replicas(web, 4, 4);
  CHECK(request_after(web, noon + 25h) == 230_m);
  web = with_replicas(web, 2, 2);
  CHECK(request_after(web, noon + 26h) == 460_m);
  web = with_total(web, 390_m);
  CHECK(request_after(web, noon + 72h) == 460_m);
  CHECK(web.vpa.record.under_hpa.changed == noon + 26h);
  web = with_total(web, 2_cores);
  CHECK(request_after(web, noon + 73h) == 1_cores);
}

TEST_CASE("at maxReplicas the template's request returns at once, for eight days") {
  Scene web = resting();
  request_after(web, noon);
  web = with_replicas(web, 4, 6);
  CHECK(plan(web, noon + 1h) == resizes(2, Reason::hpa_conflict));
  CHECK(request_after(web, noon + 1h) == 1_cores);
  web = with_replicas(web, 2, 2);
  CHECK(request_after(web, noon + 8 * 24h) == 1_cores);
  CHECK(request_after(web, noon + 8 * 24h + 2h) == 230_m);
}

TEST_CASE("a lowered request returns with another algorithm or mode, and stays while KEDA pauses") {
  Scene web = resting().with([](Scene& s) { s.hpas.front().keda = true; });
  request_after(web, noon);
  Scene adaptive = web.with([](Scene& s) { s.vpa.observed->algorithm = Algorithm::adaptive; });
  CHECK(request_after(adaptive, noon + 1h) == 1_cores);
  CHECK(adaptive.vpa.record.under_hpa.requests.empty());
  Scene recreating = web.in_mode(UpdateMode::recreate);
  CHECK(request_after(recreating, noon + 1h) == 1_cores);
  web.hpas.clear();
  CHECK(request_after(web, noon + 48h) == 230_m);
}

}  // namespace snug::test
