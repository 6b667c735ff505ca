#include "test/unit/model/fitting.h"

namespace snug::test {
namespace {

NewPod admitted(const Pod& fresh, const Vpa& autoscaler, const Around& around = {}) {
  const Scene scene(as_arrived(fresh, around.limit_ranges), autoscaler, around, noon);
  return admit(scene.terms(), scene.surroundings());
}

VpaBuilder boosting(const VpaBuilder& base, StartupBoost boost) {
  return base.with([&](Vpa& v) { v.boost = boost; });
}

TEST_CASE("a pod arrives with its defaults as its template, and nothing of the pod that it was copied from") {
  auto copy = sized(app.cpu(8_cores), app.cpu(1_cores));
  copy.record.floors["app"] = {.size = app.cpu(9_cores).resources, .until = Time::max()};
  copy.containers[0].before_boost = app.cpu(1_m).resources;
  const std::vector<LimitRangeItem> ranges{{.defaults = app.memory(128_Mi, 256_Mi).resources}};
  const Pod arrived = as_arrived(copy, ranges);
  const Sizes with_memory{{"app", app.cpu(1_cores).memory(128_Mi, 256_Mi).resources}};
  CHECK(arrived.record == PodRecord{.original = with_memory, .from_webhook = true});
  CHECK(sizes_of(arrived) == with_memory);
  CHECK_FALSE(arrived.containers[0].before_boost);
}

TEST_CASE("the replacement of a running pod is foreseen from its template") {
  const auto cut_before = sized(app.memory(2_Gi, 4_Gi), app.memory(256_Mi, 512_Mi));
  CHECK(Scene(cut_before, after_a_week(300_Mi, 200_Mi), {.pods = {cut_before}}, noon).create() ==
        gives(app.memory(300_Mi, 4_Gi)));
}

TEST_CASE("a probed container starts with the template's CPU request, where it can shrink for free") {
  const auto probed = app.cpu(4_cores, 8_cores).probed();
  const auto quiet = after_a_week(15_m, 15_m);
  const auto shrunk = app.cpu(15_m, 8_cores);
  CHECK(created(pod(probed), quiet) == gives(probed, {Reason::startup_cpu}));
  CHECK(created(pod(probed), quiet.with_limits(LimitRule::proportional)) == gives(probed, {Reason::startup_cpu}));
  CHECK(resized(pod(probed), quiet) == gives(shrunk));
  CHECK(resized(pod(probed), quiet.with_limits(LimitRule::proportional)) == gives(app.cpu(15_m, 30_m)));

  CHECK(created(pod(probed), quiet.with([](Vpa& v) { v.mode = UpdateMode::recreate; })) == gives(shrunk));
  CHECK(created(pod(probed.restarts_on(Resource::cpu)), quiet) == gives(shrunk));
  CHECK(created(pod(probed), quiet, {.flags = {.in_place = false}}) == gives(shrunk));
}

TEST_CASE("a boost passes maxAllowed, but not its cap, a fixed limit or a LimitRange") {
  const auto rule = vpa().with_limits(GENERATE(LimitRule::keep, LimitRule::proportional));
  const auto boosted = [&](StartupBoost boost, const ContainerPolicy& rules, const Around& around = {}) {
    return admitted(pod(app.cpu(100_m, 200_m)), boosting(rule.with_policy(rules), boost), around).boosted.at("app");
  };
  CHECK(boosted({.factor = 3}, policy().at_most(100_m)) == app.cpu(300_m, 600_m).resources);
  CHECK(boosted({.extra = 50_m}, policy()) == app.cpu(150_m, 300_m).resources);
  CHECK(boosted({.factor = 3}, policy(), {.flags = {.most_boost = 250_m}}) == app.cpu(250_m, 500_m).resources);
  CHECK(boosted({.factor = 3}, policy().only_requests()) == app.cpu(199_m, 200_m).resources);
  CHECK(boosted({.factor = 3}, policy().turned_off()) == app.cpu(100_m, 200_m).resources);
  CHECK(boosted({.factor = 9}, policy(), {.limit_ranges = {{.max = {.cpu = 500_m}}}}) ==
        app.cpu(500_m, 500_m).resources);
}

TEST_CASE("a boost goes on under an HPA, and the record says how it ends") {
  const NewPod result =
      admitted(pod(app.cpu(1_cores)), boosting(after_a_week(100_m, 100_m), {.factor = 2, .duration = 30s}),
               {.hpas = {hpa_on(Resource::cpu)}});
  CHECK(result.boosted.at("app") == app.cpu(2_cores).resources);
  CHECK(result.record.intended == result.boosted);
  CHECK(result.record.last_aims == ByName<Millicores>{{"app", 1_cores}});
  CHECK(result.record.boosts.at("app") == 30s);
}

TEST_CASE("a boost lowers no limit") {
  const auto troubled =
      proportional().with_target("app", 100_m).with([](Vpa& v) { v.record.troubles["app"].limits.cpu = noon + 1h; });
  CHECK(admitted(pod(app.cpu(1_cores, 2_cores)), boosting(troubled, {.factor = 2})).boosted.at("app") ==
        app.cpu(200_m, 2_cores).resources);
}

TEST_CASE("in mode Off the target is only the base of a boost") {
  const auto off = vpa(UpdateMode::off).with_target("app", 400_m, 100_Mi);
  const auto origin = app.cpu(100_m).memory(1_Gi);
  CHECK(admitted(pod(origin), off).boosted.at("app") == origin.resources);
  CHECK(admitted(pod(origin), boosting(off, {.factor = 2})).boosted.at("app") == origin.cpu(800_m).resources);
}

}  // namespace
}  // namespace snug::test
