#include "test/unit/model/fitting.h"

namespace snug::test {
namespace {

TEST_CASE("under Proportional the limit gives way to a LimitRange and a quota before the request does") {
  const auto given = pod(app.memory(64_Mi, 1_Gi));
  const auto wanted = proportional().with_target("app", 768_Mi);
  Around around{.limit_ranges = {{.max = {.memory = 2560_Mi}}}};
  CHECK(created(given, wanted, around) == gives(app.memory(768_Mi, 2560_Mi), {Reason::limit_range}));

  around.quotas = {{.name = "team", .hard = {.limits = {.memory = 2_Gi}}}};
  CHECK(created(given, wanted, around) == gives(app.memory(768_Mi, 2_Gi), {Reason::limit_range, Reason::quota}));
  CHECK(created(given, proportional().with_target("app", 2200_Mi), around) ==
        gives(app.memory(2_Gi, 2_Gi), {Reason::limit_range, Reason::quota}));
}

TEST_CASE("a LimitRange outranks the policy") {
  const auto wanted = proportional().with_target("app", 50_m).with_policy(policy().at_most(50_m));
  CHECK(created(pod(app.cpu(200_m)), wanted, {.limit_ranges = {{.min = {.cpu = 100_m}}}}) ==
        gives(app.cpu(100_m), {Reason::limit_range}));
}

TEST_CASE("under Proportional a ratio lowers the limit, or holds the request up under a fixed limit") {
  const Around around{.limit_ranges = {{.max_ratio_milli = {.cpu = 2000}}}};
  auto given = pod(app.cpu(200_m, 400_m));
  CHECK(resized(given, proportional().with_target("app", 50_m).with_policy(policy().only_requests()), around) ==
        gives(app.cpu(200_m, 400_m), {Reason::limit_range}));
  given = given.from_webhook(app.cpu(100_m, 400_m));
  CHECK(resized(given, proportional().with_target("app", 50_m), around) ==
        gives(app.cpu(50_m, 100_m), {Reason::limit_range}));
}

TEST_CASE("containers share a pod LimitRange's bounds to the last unit") {
  const auto two = pod({app.memory(100_Mi, 100_Mi), container("worker").memory(100_Mi, 100_Mi)});
  const Around around{
      .limit_ranges = {{.whole_pod = true, .min = {.memory = 150_Mi + 1_B}, .max = {.memory = 600_Mi + 1_B}}}};
  const auto total_at = [&](Bytes target) {
    const Fit fit = created(two, proportional().with_target("app", target).with_target("worker", target), around);
    return total_requests(with_sizes(two, fit.sizes)).memory;
  };
  CHECK(total_at(20_Mi) == 150_Mi + 1_B);
  CHECK(total_at(1_Gi) == 600_Mi + 1_B);
}

TEST_CASE("under Keep and Fit a ratio holds the request up, and never pulls the limit down") {
  const Around around{.limit_ranges = {{.whole_pod = GENERATE(false, true), .max_ratio_milli = {.memory = 4000}}}};
  const auto given = pod(app.memory(2_Gi, 4_Gi));
  const auto quiet = after_a_week(100_Mi, 500_Mi);
  const auto held = gives(app.memory(1_Gi, 4_Gi), {Reason::limit_range});
  CHECK(created(given, quiet, around) == held);
  CHECK(resized(given, quiet, around) == held);
  CHECK(created(given, quiet.with_policy(policy().at_most(200_Mi)), around) == held);
  CHECK(resized(given, quiet.with_limits(LimitRule::fit), around) ==
        gives(app.memory(275_Mi, 1100_Mi), {Reason::limit_range}));
}

TEST_CASE("a ratio takes the request up with a limit that returns, whatever maxAllowed says") {
  const auto cut_before = sized(app.memory(2_Gi, 4_Gi), app.memory(200_Mi, 400_Mi));
  CHECK(resized(cut_before, after_a_week(200_Mi, 100_Mi).with_policy(policy().at_most(200_Mi)),
                {.limit_ranges = {{.max_ratio_milli = {.memory = 4000}}}, .owner = owner_of(app.memory(2_Gi, 4_Gi))}) ==
        gives(app.memory(1_Gi, 4_Gi), {Reason::limit_range}));
}

TEST_CASE("what a pod's ratio holds up does not drift to a young container") {
  const auto logs = container("logs");
  const auto wanted = after_a_week(100_m, 100_m).with_target("logs", 100_m).young("logs");
  const Fit fit = resized(pod({app.cpu(600_m, 1_cores), logs.cpu(400_m, 1_cores)}), wanted,
                          {.limit_ranges = {{.whole_pod = true, .max_ratio_milli = {.cpu = 2000}}}});
  CHECK(fit == gives(app.cpu(600_m, 1_cores), {Reason::limit_range}));
  CHECK(fit == gives(logs.cpu(400_m, 1_cores), {Reason::limit_range}));
}

TEST_CASE("a template above a LimitRange's maximum is admitted at the largest size that passes") {
  const Around around{.limit_ranges = {{.whole_pod = GENERATE(false, true), .max = {.memory = 3_Gi}}}};
  CHECK(created(pod(app.memory(2_Gi, 4_Gi)), after_a_week(300_Mi, 200_Mi), around) ==
        gives(app.memory(300_Mi, 3_Gi), {Reason::limit_range}));
}

}  // namespace
}  // namespace snug::test
