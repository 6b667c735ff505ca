#include "model/hpa_requests.h"

#include "test/unit/dice.h"
#include "test/unit/model/fitting.h"

namespace snug::test {
namespace {

const ContainerBuilder scaled_app = container("app").cpu(1_cores, 2_cores).memory(1_Gi, 2_Gi);

VpaBuilder lean_with(ByName<Amounts> totals) {
  return vpa().with_target("app", 100_m, 250_Mi).with_a_week_of("app").with([&](Vpa& v) {
    v.observed->algorithm = Algorithm::lean;
    v.observed->totals = std::move(totals);
  });
}

Hpa four_at(ByName<PerResource<int>> utilisation) {
  return {.max_replicas = 10, .utilisation = std::move(utilisation), .min_replicas = 4};
}

std::optional<ByName<Amounts>> lowered_for(const Pod& given, const Vpa& lean, const Hpa& hpa) {
  return requests_under(hpa, Scene(given, lean, {.hpas = {hpa}}, noon).terms());
}

std::optional<ByName<Amounts>> app_gets(Amounts requests) { return ByName<Amounts>{{"app", requests}}; }
const std::optional<ByName<Amounts>> nothing_lowered = ByName<Amounts>{};

}  // namespace

TEST_CASE("under an HPA, lean asks for 1.15 times the total over minReplicas times the target") {
  const Pod web = pod(scaled_app).from_webhook();
  const VpaBuilder lean = lean_with({{"app", {400_m, 800_Mi}}});
  CHECK(lowered_for(web, lean, four_at({{"", {50, 0}}})) == app_gets({230_m, none}));
  CHECK(lowered_for(web, lean, four_at({{"", {50, 80}}})) == app_gets({230_m, 288_Mi}));
  CHECK(lowered_for(web, lean, four_at({{"", {50, 0}}, {"app", {25, 0}}})) == app_gets({460_m, none}));
  CHECK(lowered_for(web, lean, four_at({{"", {200, 200}}})) == app_gets({58_m, 230_Mi}));
  CHECK(lowered_for(web, lean, four_at({{"", {10, 0}}})) == nothing_lowered);
  CHECK(lowered_for(web, lean.with_policy(policy().at_least(300_m)), four_at({{"", {50, 0}}})) ==
        app_gets({300_m, none}));
  CHECK(lowered_for(web, lean_with({{"app", {1_m, 1_Mi}}}), four_at({{"", {50, 50}}})) == app_gets({10_m, 32_Mi}));
}

TEST_CASE("lean lowers nothing under an HPA where the way back would not be free") {
  const VpaBuilder lean = lean_with({{"app", {400_m, 800_Mi}}});
  const Hpa hpa = four_at({{"", {50, 0}}});
  CHECK(lowered_for(pod(scaled_app.restarts_on(Resource::cpu)), lean, hpa) == nothing_lowered);
  CHECK(lowered_for(pod(scaled_app.cpu(1_cores, 1_cores).memory(1_Gi, 1_Gi)), lean, hpa) == nothing_lowered);
  CHECK(lowered_for(pod(scaled_app), lean.with([](Vpa& v) { v.mode = UpdateMode::recreate; }), hpa) == nothing_lowered);
  CHECK(lowered_for(pod(scaled_app), lean.with_policy(policy().controls_only(Resource::memory)), hpa) ==
        nothing_lowered);
}

TEST_CASE("a sidecar counts toward the pod's utilisation, unless the HPA names a container") {
  const Pod meshed = pod({container("proxy").cpu(100_m).native_sidecar(), scaled_app});
  const auto with_proxy = [](Millicores used) { return lean_with({{"app", {400_m, none}}, {"proxy", {used, none}}}); };
  CHECK(lowered_for(meshed, with_proxy(10_m), four_at({{"", {50, 0}}})) == app_gets({230_m, none}));
  CHECK(lowered_for(meshed, with_proxy(800_m), four_at({{"", {50, 0}}})) == app_gets({590_m, none}));
  CHECK(lowered_for(meshed, with_proxy(2_cores), four_at({{"", {50, 0}}})) == nothing_lowered);
  CHECK(lowered_for(meshed, with_proxy(2_cores), four_at({{"app", {50, 0}}})) == app_gets({230_m, none}));
  CHECK_FALSE(lowered_for(meshed, lean_with({{"app", {400_m, none}}}), four_at({{"", {50, 0}}})));
}

TEST_CASE("with the requests that lean lowers, the week's highest use stays below every target of the HPA") {
  simulation::Dice dice(7);
  int lowered = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<Container> containers;
    ByName<Amounts> totals;
    Hpa hpa{.utilisation = {{"", {dice.between(20, 120), 0}}}, .min_replicas = dice.between(1, 8)};
    for (int index = dice.between(1, 4); index > 0; --index) {
      const ContainerBuilder each = container(std::to_string(index)).cpu(1_m * dice.between(5, 2000));
      containers.push_back(dice.percent(30) ? each.injected() : each);
      totals[each.name].cpu = 1_m * dice.between(1, 2000);
      hpa.utilisation[each.name].cpu = dice.percent(30) ? dice.between(20, 120) : 0;
    }
    const ByName<Amounts> requests = lowered_for(pod(containers), lean_with(totals), hpa).value();
    const auto rests = [&](Millicores used, Millicores request, int percent) {
      return used * 115 <= request * hpa.min_replicas * percent;
    };
    Millicores used;
    Millicores requested;
    for (const Container& each : containers) {
      const Amounts* own = find_in(requests, each.name);
      used += *totals[each.name].cpu;
      requested += *(own != nullptr ? *own : each.resources.requests).cpu;
      if (const int percent = hpa.utilisation[each.name].cpu; own != nullptr) {
        REQUIRE((own->cpu < each.resources.requests.cpu && !each.unobserved));
        REQUIRE((percent == 0 || rests(*totals[each.name].cpu, *own->cpu, percent)));
      }
    }
    REQUIRE((requests.empty() || rests(used, requested, hpa.utilisation[""].cpu)));
    lowered += requests.empty() ? 0 : 1;
  }
  CHECK(lowered > 500);
}

TEST_CASE("a new pod gets the request that lean has lowered, but boots with the template's under a probe") {
  const Around around{.hpas = {four_at({{"", {50, 0}}})}};
  const VpaBuilder lean = lean_with({}).with([](Vpa& v) { v.record.under_hpa.requests["app"].cpu = 230_m; });
  const auto cpu_of_new = [&](const Container& origin, const Vpa& under) {
    return Scene(pod(origin).from_webhook(), under, around, noon).create().sizes.at("app").requests.cpu;
  };
  CHECK(cpu_of_new(scaled_app, lean) == 230_m);
  CHECK(cpu_of_new(scaled_app.probed(), lean) == 1_cores);
  CHECK(cpu_of_new(scaled_app.cpu(200_m), lean) == 200_m);
  CHECK(cpu_of_new(scaled_app, lean.with([](Vpa& v) { v.observed->algorithm = Algorithm::adaptive; })) == 1_cores);
}

}  // namespace snug::test
