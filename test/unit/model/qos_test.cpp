#include "test/unit/model/fitting.h"

namespace snug::test {
namespace {

TEST_CASE("a running pod keeps its QoS class") {
  const auto wanted = proportional().with_target("app", 1_cores, 1_Gi);
  const auto requests_only = wanted.with_policy(policy().only_requests());
  CHECK(resized(pod(app), wanted) == gives(app, {Reason::qos_class}));
  CHECK(resized(pod(app.cpu(100_m, 500_m).memory(128_Mi, 512_Mi)), requests_only) ==
        gives(app.cpu(499_m, 500_m).memory(512_Mi, 512_Mi), {Reason::requests_only, Reason::qos_class}));
  const auto guaranteed = app.cpu(2_cores, 2_cores).memory(2_Gi, 2_Gi);
  CHECK(resized(pod(guaranteed), requests_only) == gives(guaranteed, {Reason::qos_class}));
  CHECK(resized(pod(guaranteed), wanted) == gives(app.cpu(1_cores, 1_cores).memory(1_Gi, 1_Gi)));
}

TEST_CASE("a new Burstable pod keeps a request just below its limit") {
  const auto wanted = vpa().with_target("app", 200_m, 1200_Mi).with_a_week_of("app", 100_m, 900_Mi);
  CHECK(created(pod(app.cpu(200_m, 200_m).memory(512_Mi, 1_Gi)), wanted) ==
        gives(app.cpu(200_m, 200_m).memory(1199_Mi, 1200_Mi), {Reason::qos_class}));
}

TEST_CASE("a new BestEffort pod is sized, though its class changes") {
  CHECK(created(pod(app), after_a_week(250_Mi, 200_Mi)) == gives(app.memory(250_Mi)));
}

TEST_CASE("under Keep a Guaranteed pod only grows, and its waste is named") {
  const auto given = app.cpu(2_cores, 2_cores).memory(4_Gi, 4_Gi);
  CHECK(created(pod(given), after_a_week(520_Mi, 500_Mi)) == gives(given, {Reason::guaranteed_waste}));
  CHECK(resized(pod(given), after_a_week(520_Mi, 500_Mi)) == gives(given, {Reason::guaranteed_waste}));
  CHECK(resized(pod(given), after_a_week(4_Gi, 4000_Mi)) == gives(given.memory(4800_Mi, 4800_Mi)));
  CHECK(resized(pod(given), after_a_week(3_cores, 2_cores)) == gives(given.cpu(3_cores, 3_cores)));
}

TEST_CASE("under Fit a Guaranteed pod's request is its limit, at twice the peak") {
  const auto given = app.cpu(2_cores, 2_cores).memory(4_Gi, 4_Gi);
  const auto fitted = after_a_week(520_Mi, 500_Mi).with_limits(LimitRule::fit);
  CHECK(created(pod(given), fitted) == gives(given.memory(1100_Mi, 1100_Mi), {Reason::guaranteed_waste}));
  CHECK(resized(pod(given), fitted) == gives(given.memory(1100_Mi, 1100_Mi), {Reason::guaranteed_waste}));
}

TEST_CASE("a Guaranteed pod's request is the limit that the rule gives, even under an HPA") {
  const auto given = app.cpu(2_cores, 2_cores).memory(4_Gi, 4_Gi);
  const auto calm = after_a_week(520_Mi, 500_Mi);
  const Around around{.hpas = {hpa_on(Resource::memory)}};
  CHECK(resized(pod(given), after_a_kill(calm, 5_Gi), around) == gives(given.memory(5_Gi, 5_Gi)));
  CHECK(resized(sized(given, given.memory(6_Gi, 6_Gi)), calm, around) == gives(given, {Reason::guaranteed_waste}));
  CHECK(resized(pod(given), calm.with_limits(LimitRule::fit), around) ==
        gives(given.memory(1100_Mi, 1100_Mi), {Reason::guaranteed_waste}));
  CHECK(created(pod(given), calm.with_limits(LimitRule::fit), around) ==
        gives(given.memory(1100_Mi, 1100_Mi), {Reason::guaranteed_waste}));
}

TEST_CASE("maxAllowed takes a Guaranteed pod down, as far as its template") {
  const auto given = app.cpu(2_cores, 2_cores).memory(1_Gi, 1_Gi);
  const auto raised = sized(given, given.memory(3_Gi, 3_Gi));
  const auto at_most = [](Bytes most) { return after_a_week(most, 2_Gi).with_policy(policy().at_most(most)); };
  CHECK(resized(raised, at_most(2_Gi)) == gives(given.memory(2_Gi, 2_Gi)));
  CHECK(resized(raised, at_most(512_Mi)) == gives(given, {Reason::guaranteed_waste}));
}

}  // namespace
}  // namespace snug::test
