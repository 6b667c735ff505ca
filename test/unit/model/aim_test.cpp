#include "test/unit/model/fitting.h"

namespace snug::test {
namespace {

TEST_CASE("nothing falls while a container is young") {
  const auto service = app.cpu(1_cores, 2_cores).memory(2_Gi, 4_Gi);
  const LimitRule rule = GENERATE(LimitRule::keep, LimitRule::fit, LimitRule::proportional);
  const auto one_sample = vpa().with_target("app", 25_m, 250_Mi).young("app", 5_m, 200_Mi).with_limits(rule);
  CHECK(resized(pod(service), one_sample) == gives(service));
  CHECK(created(pod(service), one_sample) == gives(service, {Reason::low_confidence}));
}

TEST_CASE("under a restore a new pod is nowhere below its template, and may be above it") {
  const auto origin =
      GENERATE(app.cpu(1_cores, 2_cores).memory(2_Gi, 4_Gi), app.cpu(1_cores, 1_cores).memory(2_Gi, 2_Gi));
  const LimitRule rule = GENERATE(LimitRule::keep, LimitRule::fit, LimitRule::proportional);
  const auto restoring =
      vpa().with_target("app", 25_m, 250_Mi).with_a_week_of("app", 5_m, 200_Mi).with_limits(rule).with([](Vpa& v) {
        v.restoring = true;
      });
  const auto size = [&](const Vpa& each, const Around& around) {
    return created(pod(origin), each, around).sizes.at("app");
  };
  CHECK(size(restoring, {}) == origin.resources);
  CHECK(size(restoring.with_policy(policy().at_most(100_m).at_most(300_Mi)), {}) == origin.resources);
  CHECK(size(restoring, {.hpas = {hpa_on(Resource::cpu)}, .paused = true}) == origin.resources);
  CHECK(size(restoring.with_target("app", 3_cores), {}).requests.cpu == 3_cores);
}

TEST_CASE("a young container grows") {
  const auto wanted = vpa().with_target("app", 25_m, 1200_Mi).young("app", 5_m, 1000_Mi);
  CHECK(resized(pod(app.cpu(1_cores).memory(512_Mi, 1_Gi)), wanted) ==
        gives(app.cpu(1_cores).memory(1200_Mi, 1200_Mi)));
}

TEST_CASE("one young container does not hold the others") {
  const auto logs = container("logs");
  const Fit fit = resized(pod({app.cpu(1_cores), logs.cpu(1_cores)}),
                          after_a_week(100_m, 100_m).with_target("logs", 100_m).young("logs"));
  CHECK(fit == gives(app.cpu(100_m)));
  CHECK(fit == gives(logs.cpu(1_cores)));
}

TEST_CASE("another recommender's containers are all young while it says LowConfidence, and none otherwise") {
  const auto saying = [](const std::string& status) {
    return vpa().with_target("app", 100_m).with([&](Vpa& v) { v.conditions = {{"LowConfidence", status}}; });
  };
  CHECK(resized(pod(app.cpu(1_cores)), saying("True")) == gives(app.cpu(1_cores)));
  CHECK(resized(pod(app.cpu(1_cores)), saying("False")) == gives(app.cpu(100_m)));
}

TEST_CASE("while young, a new pod gets the larger of the template and the running pods' size") {
  const auto origin = app.cpu(1_cores).memory(1_Gi, 2_Gi);
  const auto unsure = vpa().with_target("app", 25_m, 250_Mi).young("app");
  const auto usual = sized(origin, app.cpu(500_m).memory(1_Gi, 2_Gi));
  const Around around{.pods = {usual, usual.named("b"), sized(origin, app.cpu(500_m).memory(3_Gi, 4_Gi)).named("c")}};
  CHECK(created(pod(origin), unsure, around) == gives(app.cpu(1_cores).memory(3_Gi, 4_Gi), {Reason::low_confidence}));
  for (const char* group : {"apps", "apps.kruise.io"}) {
    CHECK(created(pod(origin).owned_by(group, "DaemonSet"), unsure, around) == gives(origin, {Reason::low_confidence}));
  }
}

TEST_CASE("a person may lower the template of a young container") {
  const auto earlier = app.memory(4_Gi, 8_Gi);
  CHECK(created(pod(app.memory(1_Gi, 2_Gi)), vpa().with_target("app", 250_Mi).young("app"),
                {.pods = {sized(earlier, earlier)}}) == gives(app.memory(1_Gi, 2_Gi), {Reason::low_confidence}));
}

TEST_CASE("maxAllowed outranks youth for a request, but not for a limit") {
  const auto bounded = vpa().with_target("app", 250_Mi).young("app").with_policy(policy().at_most(512_Mi));
  const auto raised = sized(app.memory(1_Gi, 2_Gi), app.memory(2_Gi, 4_Gi));
  CHECK(resized(raised, bounded.with_limits(GENERATE(LimitRule::keep, LimitRule::proportional))) ==
        gives(app.memory(512_Mi, 4_Gi), {Reason::max_allowed}));
}

TEST_CASE("the first pods of a release get the size that its author raised") {
  const auto before = app.cpu(1_cores).memory(512_Mi, 1_Gi);
  const auto release = pod(before.memory(4_Gi, 4_Gi));
  const LimitRule rule = GENERATE(LimitRule::keep, LimitRule::fit, LimitRule::proportional);
  const auto history = vpa().with_target("app", 25_m, 250_Mi).with_a_week_of("app", 20_m, 200_Mi).with_limits(rule);
  const auto raised = gives(app.cpu(25_m).memory(4_Gi, 4_Gi), {Reason::template_raised});
  CHECK(created(release, history, {.pods = {sized(before, before)}}) == raised);
  CHECK(created(release, history.with([&](Vpa& v) { v.record.templates["app"] = before.resources; })) == raised);
}

TEST_CASE("a person's raise is a floor until its time is up, for the pods that have it") {
  const auto raised = app.memory(4_Gi, 8_Gi);
  const auto until = [&](Time end) {
    return after_a_week(500_Mi, 500_Mi).with_limits(LimitRule::fit).with([&](Vpa& v) {
      v.record.templates["app"] = raised.resources;
      v.record.raised["app"] = {.size = raised.resources, .until = end};
    });
  };
  CHECK(resized(pod(raised), until(noon + 1h)) == gives(raised));
  CHECK(created(pod(raised), until(noon + 1h)) == gives(raised, {Reason::template_raised}));
  CHECK(resized(pod(raised), until(noon)) == gives(app.memory(500_Mi, 1100_Mi)));
  CHECK(resized(sized(app.memory(1_Gi, 2_Gi), app.memory(500_Mi, 1100_Mi)), until(noon + 1h)) ==
        gives(app.memory(500_Mi, 1100_Mi)));
}

TEST_CASE("with no least history, a raise is no floor") {
  const auto before = app.memory(512_Mi);
  CHECK(created(pod(app.memory(4_Gi)), after_a_week(250_Mi, 200_Mi),
                {.pods = {sized(before, before)}, .flags = {.min_history = 0s}}) == gives(app.memory(250_Mi)));
}

TEST_CASE("trouble takes just the values that it names back to the template's, in one step") {
  const auto origin = app.cpu(1_cores, 2_cores).memory(8_Gi, 16_Gi);
  const auto shrunk = app.cpu(25_m, 50_m).memory(250_Mi, 500_Mi);
  const auto after = [](const Trouble& trouble) {
    return proportional().with_target("app", 25_m, 250_Mi).with([&](Vpa& v) { v.record.troubles["app"] = trouble; });
  };
  const Time later = noon + 1h;
  CHECK(resized(sized(origin, shrunk), after({.limits = {.memory = later}})) == gives(shrunk.memory(250_Mi, 16_Gi)));
  CHECK(created(pod(origin), after({.limits = {.memory = later}})) == gives(shrunk.memory(250_Mi, 16_Gi)));
  CHECK(created(pod(origin), after({.requests = {.cpu = later}, .limits = {later, later}})) ==
        gives(origin.memory(250_Mi, 16_Gi), {Reason::trouble_below_template}));
  CHECK(resized(sized(origin, shrunk), after({.requests = {.memory = later}})) == gives(shrunk.memory(8_Gi, 16_Gi)));
  CHECK(created(pod(origin), after({{noon, noon}, {noon, noon}})) == gives(shrunk));
}

TEST_CASE("an HPA protects a request, and not the limit") {
  const auto origin = app.cpu(1_cores).memory(1_Gi, 2_Gi);
  const auto killed = after_a_kill(after_a_week(2500_Mi, 2_Gi).with_target("app", 100_m), 2500_Mi);
  const Around around{.hpas = {hpa_on(Resource::memory)}};
  const auto raised = app.cpu(100_m).memory(1_Gi, 2500_Mi);
  CHECK(resized(pod(origin), killed, around) == gives(raised));
  CHECK(created(pod(origin), killed, around) == gives(raised, {Reason::hpa_conflict}));
}

TEST_CASE("under an HPA a request that snug lowered returns to the template's, and one that it raised stays") {
  const auto origin = app.cpu(1_cores);
  const auto wanted = after_a_week(800_m, 800_m);
  const auto [present, expected] = GENERATE(table<Millicores, Millicores>({{500_m, 1_cores}, {2_cores, 2_cores}}));
  const auto live = sized(origin, app.cpu(present));
  const Around around{.hpas = {hpa_on(Resource::cpu)}, .pods = {live}};
  CHECK(resized(live, wanted, around) == gives(app.cpu(expected)));
  CHECK(created(pod(origin), wanted, around) == gives(app.cpu(expected), {Reason::hpa_conflict}));
  CHECK(created(pod(app.cpu(3_cores)), wanted.with([](Vpa& v) { v.min_history = 0s; }), around) ==
        gives(app.cpu(3_cores), {Reason::hpa_conflict}));
}

TEST_CASE("under an HPA a request that another autoscaler lowered stays, also once snug has resized the rest") {
  const auto origin = app.cpu(1_cores).memory(1_Gi);
  const auto wanted = vpa().with_target("app", 100_m, 300_Mi);
  auto lowered = pod(app.cpu(200_m).memory(500_Mi)).running();
  const Around around{.hpas = {hpa_on(Resource::cpu)}, .owner = owner_of(origin), .pods = {lowered}};
  CHECK(resized(lowered, wanted, around) == gives(app.cpu(200_m).memory(300_Mi)));
  lowered.record.original = sizes_of(lowered);
  CHECK(resized(lowered, wanted, around) == gives(app.cpu(200_m).memory(300_Mi)));

  // Any less would be snug's doing, which the updater would undo at once.
  CHECK(created(pod(origin), wanted, around) == gives(app.cpu(1_cores).memory(300_Mi), {Reason::hpa_conflict}));
}

TEST_CASE("a deleted HPA counts while it is remembered") {
  const auto remembered = [](Time until) {
    return proportional().with_target("app", 800_m).with([&](Vpa& v) { v.record.hpa_until["app"].cpu = until; });
  };
  CHECK(resized(pod(app.cpu(1_cores)), remembered(noon + 1h)) == gives(app.cpu(1_cores)));
  CHECK(resized(pod(app.cpu(1_cores)), remembered(noon - 1h)) == gives(app.cpu(800_m)));
}

TEST_CASE("during a pause a new pod is no smaller than the newest") {
  const auto origin = app.memory(2_Gi, 4_Gi);
  const auto newest = app.memory(1_Gi, 4_Gi);
  const Around around{.pods = {sized(origin, origin), sized(origin, newest).named("b").running(noon - 1h)},
                      .paused = true};
  CHECK(created(pod(origin), after_a_week(500_Mi, 500_Mi).with_limits(LimitRule::fit), around) ==
        gives(newest, {Reason::paused}));
}

TEST_CASE("a boosted CPU request has no aim") {
  const auto boosted = app.cpu(3_cores).with([](Container& c) { c.before_boost = app.cpu(1_cores).resources; });
  const Scene scene(pod(boosted).running(), vpa().with_target("app", 100_m, 300_Mi), {}, noon);
  CHECK(aims_of(scene.terms()) == Aims{{"app", {.memory = 300_Mi}}});
}

}  // namespace
}  // namespace snug::test
