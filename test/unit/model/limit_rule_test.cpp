#include "test/unit/model/fitting.h"

namespace snug::test {
namespace {

TEST_CASE("under Keep the requests fall and the limits stay") {
  const auto service = app.cpu(1_cores, 2_cores).memory(2_Gi, 4_Gi);
  const auto quiet = vpa().with_target("app", 25_m, 250_Mi).with_a_week_of("app", 20_m, 200_Mi);
  const auto lean = app.cpu(25_m, 2_cores).memory(250_Mi, 4_Gi);
  CHECK(created(pod(service), quiet) == gives(lean));
  CHECK(resized(pod(service), quiet) == gives(lean));
}

TEST_CASE("no rule adds a limit") {
  const LimitRule rule = GENERATE(LimitRule::keep, LimitRule::fit, LimitRule::proportional);
  const auto killed = after_a_kill(after_a_week(3_Gi, 2_Gi), 4_Gi).with_limits(rule);
  CHECK(created(pod(app.memory(1_Gi)), killed) == gives(app.memory(3_Gi)));
  CHECK(resized(pod(app.memory(1_Gi)), killed) == gives(app.memory(3_Gi)));
}

TEST_CASE("RequestsOnly outranks every rule") {
  const LimitRule rule = GENERATE(LimitRule::keep, LimitRule::fit, LimitRule::proportional);
  const auto with = [&](const VpaBuilder& base) {
    return base.with_limits(rule).with_policy(policy().only_requests());
  };
  const auto cut_before = sized(app.memory(1_Gi, 4_Gi), app.memory(1_Gi, 2_Gi));
  CHECK(resized(cut_before, with(after_a_week(300_Mi, 200_Mi))) == gives(app.memory(300_Mi, 2_Gi)));
  CHECK(created(pod(app.memory(1_Gi, 2_Gi)), with(after_a_kill(after_a_week(3_Gi, 2_Gi), 3_Gi))) ==
        gives(app.memory(2_Gi, 2_Gi), {Reason::requests_only}));
}

TEST_CASE("under Fit a memory limit falls to 1.1 times twice the peak, or 256Mi above it") {
  const auto [peak, limit] = GENERATE(table<Bytes, Bytes>({{500_Mi, 1100_Mi}, {44_Mi, 330_Mi}, {1480_Mi, 3256_Mi}}));
  const auto fitted = after_a_week(peak, peak).with_limits(LimitRule::fit);
  CHECK(created(pod(app.memory(2_Gi, 4_Gi)), fitted) == gives(app.memory(peak, limit)));
  CHECK(resized(pod(app.memory(2_Gi, 4_Gi)), fitted) == gives(app.memory(peak, limit)));
}

TEST_CASE("under Fit a CPU limit falls to 1.1 times twice the peak, or one core") {
  const auto [peak, limit] = GENERATE(table<Millicores, Millicores>({{20_m, 1100_m}, {1500_m, 3300_m}}));
  CHECK(resized(pod(app.cpu(4_cores, 8_cores)), after_a_week(25_m, peak).with_limits(LimitRule::fit)) ==
        gives(app.cpu(25_m, limit)));
}

TEST_CASE("under Fit a limit falls only to below 80% of itself") {
  const auto fitted = after_a_week(500_Mi, 500_Mi).with_limits(LimitRule::fit);
  CHECK(resized(pod(app.memory(1_Gi, 1375_Mi)), fitted) == gives(app.memory(500_Mi, 1375_Mi)));
  CHECK(resized(pod(app.memory(1_Gi, 1376_Mi)), fitted) == gives(app.memory(500_Mi, 1100_Mi)));
}

TEST_CASE("under Fit no limit falls before a week, or without a peak") {
  const auto wanted = vpa().with_target("app", 300_Mi).with_limits(LimitRule::fit);
  const Vpa unproven = GENERATE_COPY(wanted.with_a_day_of("app", 200_Mi), wanted.with_a_week_of("app"), wanted);
  CHECK(created(pod(app.memory(2_Gi, 4_Gi)), unproven) == gives(app.memory(300_Mi, 4_Gi)));
  CHECK(resized(pod(app.memory(2_Gi, 4_Gi)), unproven) == gives(app.memory(300_Mi, 4_Gi)));
}

TEST_CASE("under Fit a limit that fell rises again once it is less than the need") {
  const auto fallen = sized(app.memory(2_Gi, 4_Gi), app.memory(500_Mi, 1100_Mi));
  const auto at = [&](Bytes peak, Bytes own_use) {
    return resized(fallen, after_a_week(500_Mi, peak).with_limits(LimitRule::fit), {}, {1_m, own_use});
  };
  CHECK(at(550_Mi, 10_Mi) == gives(app.memory(500_Mi, 1100_Mi)));
  CHECK(at(600_Mi, 10_Mi) == gives(app.memory(500_Mi, 1320_Mi)));
  CHECK(at(500_Mi, 600_Mi) == gives(app.memory(500_Mi, 1320_Mi)));
  CHECK(at(1600_Mi, 10_Mi) == gives(app.memory(500_Mi, 4_Gi)));
}

TEST_CASE("each resource has its own rule") {
  const auto mixed = vpa().with_target("app", 100_m, 500_Mi).with_a_week_of("app", 100_m, 500_Mi).with([](Vpa& v) {
    v.limits = {LimitRule::proportional, LimitRule::fit};
  });
  CHECK(created(pod(app.cpu(1_cores, 4_cores).memory(2_Gi, 4_Gi)), mixed) ==
        gives(app.cpu(100_m, 400_m).memory(500_Mi, 1100_Mi)));
}

TEST_CASE("a limit below its rule returns") {
  const auto cut_before =
      sized(app.cpu(1_cores, 2_cores).memory(2_Gi, 4_Gi), app.cpu(25_m, 50_m).memory(272_Mi, 544_Mi));
  const auto wanted = vpa().with_target("app", 25_m, 272_Mi);
  const auto returned = app.cpu(25_m, 2_cores).memory(272_Mi, 4_Gi);
  CHECK(resized(cut_before, wanted.with_a_week_of("app", 20_m, 200_Mi)) == gives(returned));
  CHECK(resized(cut_before, wanted.young("app")) == gives(returned));
  CHECK(resized(cut_before, wanted.with_limits(LimitRule::keep)) == gives(returned));
  CHECK(resized(cut_before, wanted.with_a_week_of("app", 20_m, 500_Mi).with_limits(LimitRule::fit)) ==
        gives(app.cpu(25_m, 1100_m).memory(272_Mi, 1100_Mi)));
}

TEST_CASE("no limit returns before the recommender has named its algorithm") {
  const auto cut_before = app.memory(272_Mi, 544_Mi);
  const auto upgraded = vpa().with_target("app", 272_Mi).with([](Vpa& v) { v.snug_wrote = true; });
  CHECK(resized(sized(app.memory(2_Gi, 4_Gi), cut_before), upgraded) == gives(cut_before));
}

TEST_CASE("a memory limit rises to the target and to 1.2 times the peak, without the template's ratio") {
  const auto given = pod(app.memory(256_Mi, 1_Gi));
  CHECK(resized(given, after_a_week(900_Mi, 800_Mi)) == gives(app.memory(900_Mi, 1_Gi)));
  CHECK(resized(given, after_a_week(900_Mi, 1000_Mi)) == gives(app.memory(900_Mi, 1200_Mi)));
  CHECK(resized(given, after_a_week(900_Mi, 800_Mi), {}, {1_m, 1000_Mi}) == gives(app.memory(900_Mi, 1200_Mi)));
  CHECK(created(given, after_a_week(1300_Mi, 1000_Mi)) == gives(app.memory(1300_Mi, 1300_Mi)));
}

TEST_CASE("page cache that fills any limit takes it to 1.5 times the template's, and no further") {
  const auto origin = app.memory(512_Mi, 1_Gi);
  const auto capped = gives(app.memory(1536_Mi, 1536_Mi), {Reason::growth_capped});
  const auto full = after_a_week(1800_Mi, 1536_Mi);
  CHECK(created(pod(origin), full) == capped);
  CHECK(resized(pod(origin), full) == capped);
  CHECK(resized(sized(origin, app.memory(1536_Mi, 1536_Mi)), full, {}, {1_m, 1536_Mi}) == capped);
}

TEST_CASE("page cache does not raise a limit that the template lacks") {
  const auto limited_later = sized(app.memory(512_Mi), app.memory(512_Mi, 1_Gi));
  CHECK(resized(limited_later, after_a_week(1200_Mi, 1_Gi)) == gives(app.memory(1_Gi, 1_Gi), {Reason::growth_capped}));
}

TEST_CASE("the cap lowers nothing, for new pods too") {
  const auto origin = app.memory(512_Mi, 1_Gi);
  const auto raised = sized(origin, app.memory(3_Gi, 3_Gi));
  const auto stays = gives(app.memory(3_Gi, 3_Gi), {Reason::growth_capped});
  const auto wanted = after_a_week(4_Gi, GENERATE(3_Gi, 500_Mi));
  CHECK(resized(raised, wanted) == stays);
  CHECK(created(pod(origin), wanted, {.pods = {raised}}) == stays);
}

TEST_CASE("minAllowed outranks the cap") {
  CHECK(created(pod(app.memory(512_Mi, 1_Gi)), after_a_week(3_Gi, 3_Gi).with_policy(policy().at_least(2_Gi))) ==
        gives(app.memory(2_Gi, 2_Gi), {Reason::growth_capped}));
}

TEST_CASE("a kill raises the limit by its bump, not by the template's ratio on top") {
  const auto killed = after_a_kill(after_a_week(1229_Mi, 1_Gi), 1229_Mi);
  CHECK(created(pod(app.memory(256_Mi, 1_Gi)), killed) == gives(app.memory(1229_Mi, 1229_Mi)));
  CHECK(resized(pod(app.memory(256_Mi, 1_Gi)), killed) == gives(app.memory(1229_Mi, 1229_Mi)));
}

TEST_CASE("the cap counts from the last limit that a kill called for, however long ago") {
  const auto given = pod(app.memory(256_Mi, 1_Gi));
  CHECK(created(given, after_a_kill(after_a_week(300_Mi, 200_Mi), 2_Gi)) == gives(app.memory(300_Mi, 2_Gi)));
  CHECK(created(given, after_a_kill(after_a_week(300_Mi, 200_Mi), 2_Gi, noon)) == gives(app.memory(300_Mi, 1_Gi)));
  const auto hungry = after_a_kill(after_a_week(9_Gi, 8_Gi), 2_Gi, noon - 900h);
  CHECK(created(given, hungry) == gives(app.memory(3_Gi, 3_Gi), {Reason::growth_capped}));

  const auto leaking = hungry.observing("app", [](ContainerObserved& seen) { seen.leak_cap = 2500_Mi; });
  CHECK(created(given, leaking) == gives(app.memory(2500_Mi, 2500_Mi), {Reason::growth_capped}));
}

TEST_CASE("a pod's own kill lifts its cap before the recommender has seen it") {
  auto killed = sized(app.memory(500_Mi, 1000_Mi), app.memory(500_Mi, 1200_Mi));
  killed.record.raises["app"] = {.since = noon, .first_limit = 1000_Mi, .last_hit = 1000_Mi, .kills = 1};
  CHECK(resized(killed, after_a_week(9_Gi, 8_Gi)) == gives(app.memory(1800_Mi, 1800_Mi), {Reason::growth_capped}));
}

TEST_CASE("a CPU limit rises to the target times the template's ratio, or twice the target if that is less") {
  const auto busy = after_a_week(1_cores, 1_cores);
  CHECK(resized(pod(app.cpu(200_m, 300_m)), busy) == gives(app.cpu(1_cores, 1500_m)));
  CHECK(resized(pod(app.cpu(20_m, 1_cores)), busy) == gives(app.cpu(1_cores, 2_cores)));
  CHECK(created(pod(app.cpu(200_m, 200_m)), busy) == gives(app.cpu(1_cores, 1_cores)));
}

TEST_CASE("a raised limit falls back as Fit would lower it, and under Keep only to the template's") {
  const auto origin = app.memory(512_Mi, 1_Gi);
  const auto raised = sized(origin, app.memory(512_Mi, 2_Gi));
  const auto [peak, rule, limit] = GENERATE(table<Bytes, LimitRule, Bytes>({{800_Mi, LimitRule::keep, 2_Gi},
                                                                            {600_Mi, LimitRule::keep, 1320_Mi},
                                                                            {300_Mi, LimitRule::keep, 1_Gi},
                                                                            {300_Mi, LimitRule::fit, 660_Mi}}));
  const auto calm = after_a_week(512_Mi, peak).with_limits(rule);
  CHECK(resized(raised, calm) == gives(app.memory(512_Mi, limit)));
  CHECK(created(pod(origin), calm, {.pods = {raised}}) == gives(app.memory(512_Mi, limit)));
  CHECK(resized(raised, calm.with_a_day_of("app")) == gives(app.memory(512_Mi, 2_Gi)));
}

TEST_CASE("a pod that is made for a heavy node starts with that node's request and limit") {
  const auto agents = after_a_week(170_Mi, 150_Mi).with([](Vpa& v) {
    v.observed->own_sizes["app"] = {{"busy", {.target = {none, 550_Mi}, .memory_peak = 500_Mi}},
                                    {"killed",
                                     {.target = {none, 1200_Mi},
                                      .memory_peak = 1000_Mi,
                                      .kill_limit = 1200_Mi,
                                      .kill_limit_until = noon + std::chrono::hours(1)}}};
  });
  const auto made_for = [](const std::string& node) {
    return pod(app.memory(100_Mi, 500_Mi)).with([&](Pod& p) {
      const Requirement pin{std::string(name_field), Requirement::Operator::in, {node}};
      p.placement.affinity = {{{"zone", Requirement::Operator::in, {"a"}}, pin}, {pin}};
    });
  };
  CHECK(created(made_for("plain"), agents) == gives(app.memory(170_Mi, 500_Mi)));
  CHECK(created(made_for("busy"), agents) == gives(app.memory(550_Mi, 600_Mi)));
  CHECK(created(made_for("killed"), agents) == gives(app.memory(1200_Mi, 1200_Mi)));
}

TEST_CASE("maxAllowed caps the request and a limit's rise, and takes no limit below the template's") {
  const auto given = pod(app.memory(512_Mi, 1_Gi));
  const auto killed = after_a_kill(after_a_week(1400_Mi, 1_Gi), 1400_Mi);
  CHECK(created(given, killed.with_policy(policy().at_most(1100_Mi))) ==
        gives(app.memory(1100_Mi, 1100_Mi), {Reason::max_allowed}));
  CHECK(resized(given, killed.with_policy(policy().at_most(300_Mi))) ==
        gives(app.memory(300_Mi, 1_Gi), {Reason::max_allowed}));
  CHECK(created(given, killed, {.flags = {.container_max = {.memory = 1100_Mi}}}) ==
        gives(app.memory(1100_Mi, 1100_Mi), {Reason::max_allowed}));
}

TEST_CASE("a change with one purpose moves a limit only to its floor, or with its request") {
  auto cut_before = sized(app.cpu(1_cores, 2_cores).memory(1_Gi, 4_Gi), app.cpu(100_m, 200_m).memory(256_Mi, 512_Mi));
  cut_before.record.floors["app"] = {.size = {.limits = {.memory = 700_Mi}}, .until = noon + 1h};
  const Scene scene(cut_before, vpa().with_target("app", 1_cores, 2_Gi).with_a_week_of("app", 1_cores, 2_Gi), {}, noon);
  Ask ask{.aims = {{"app", {300_m, 256_Mi}}}, .only_what_must = true};
  CHECK(scene.resize(ask) == gives(app.cpu(300_m, 300_m).memory(256_Mi, 700_Mi)));
  ask.most_memory_growth = 100_Mi;
  CHECK(scene.resize(ask) == gives(app.cpu(300_m, 300_m).memory(256_Mi, 612_Mi)));
}

TEST_CASE("under Proportional limits keep their ratio, in whole units, and saturate") {
  CHECK(created(pod(app.memory(768_Mi, 1_Gi)), proportional().with_target("app", 548861636_B)) ==
        gives(app.memory(548861636_B, 731815514_B)));
  CHECK(created(pod(app.memory(512_Mi, 4_Gi)), proportional().with_target("app", 4066212754_B)) ==
        gives(app.memory(4066212754_B, 32529702032_B)));
  CHECK(created(pod(app.memory(1_B, 1000_Gi)), proportional().with_target("app", 1_Gi)) ==
        gives(app.memory(1_Gi, Bytes::max())));
  CHECK(created(pod(app), proportional().with_target("app", 25_m, 1_Mi)) == gives(app.cpu(25_m).memory(16_Mi)));
}

TEST_CASE("while Proportional applies by default, a limit below the template's is named") {
  const auto given = pod(app.memory(1_Gi, 2_Gi));
  const auto foreign = vpa().with_target("app", 256_Mi);
  const auto classic =
      foreign.with_a_week_of("app", 200_Mi).with([](Vpa& v) { v.observed->algorithm = Algorithm::classic; });
  const auto lowered = app.memory(256_Mi, 512_Mi);
  CHECK(created(given, foreign) == gives(lowered, {Reason::limit_below_template}));
  CHECK(resized(given, classic) == gives(lowered, {Reason::limit_below_template}));
  CHECK(resized(sized(given.containers[0], lowered), foreign) == gives(lowered, {Reason::limit_below_template}));
  CHECK(created(given, foreign.with_limits(LimitRule::proportional)) == gives(lowered));
  CHECK(created(given, foreign.with_target("app", 1_Gi)) == gives(given.containers[0]));
}

}  // namespace
}  // namespace snug::test
