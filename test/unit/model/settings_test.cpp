#include "test/unit/model/fitting.h"

namespace snug::test {
namespace {

using Rules = PerResource<LimitRule>;
constexpr Rules both_keep{LimitRule::keep, LimitRule::keep};
constexpr Rules both_proportional{LimitRule::proportional, LimitRule::proportional};

TEST_CASE("limits are kept by default, but for classic and for another recommender's targets") {
  const auto ours = after_a_week(1_Gi, 1_Gi);
  const auto foreign = vpa().with_target("app", 1_Gi);
  CHECK(settings_for(vpa(), {}).limit_rules == both_keep);
  CHECK(settings_for(ours, {}).limit_rules == both_keep);
  CHECK(settings_for(foreign, {}).limit_rules == both_proportional);
  CHECK(settings_for(vpa(), {.algorithm = Algorithm::classic}).limit_rules == both_proportional);
  CHECK(settings_for(ours.with([](Vpa& v) { v.observed->algorithm = Algorithm::classic; }), {}).limit_rules ==
        both_proportional);
}

TEST_CASE("the recommender goes by the algorithm that it is about to use") {
  CHECK(settings_for(vpa().with_target("app", 1_Gi), {}, Algorithm::adaptive).limit_rules == both_keep);
  CHECK(settings_for(after_a_week(1_Gi, 1_Gi), {}, Algorithm::classic).limit_rules == both_proportional);
}

TEST_CASE("an annotation outranks a flag, resource by resource") {
  const Settings flags{.limits = {LimitRule::proportional, LimitRule::proportional}, .min_history = 1h};
  const auto annotated = vpa().with([](Vpa& v) {
    v.limits.memory = LimitRule::fit;
    v.min_history = 0s;
  });
  CHECK(settings_for(annotated, flags).limit_rules == Rules{LimitRule::proportional, LimitRule::fit});
  CHECK(settings_for(annotated, {}).limit_rules == Rules{LimitRule::keep, LimitRule::fit});
  CHECK(settings_for(annotated, flags).min_history == 0s);
  CHECK(settings_for(vpa(), flags).min_history == 1h);
}

TEST_CASE("limit rules are read as people type them") {
  const auto [text, rules] = GENERATE(table<std::string, LimitRules>({
      {"Keep", {LimitRule::keep, LimitRule::keep}},
      {" fit\n", {LimitRule::fit, LimitRule::fit}},
      {"PROPORTIONAL", {LimitRule::proportional, LimitRule::proportional}},
      {"cpu=Keep,memory=Fit", {LimitRule::keep, LimitRule::fit}},
      {"Memory = fit , CPU = keep", {LimitRule::keep, LimitRule::fit}},
      {"memory=Fit", {none, LimitRule::fit}},
      {"memory=Fit, ", {none, LimitRule::fit}},
  }));
  CAPTURE(text);
  CHECK(parse_limit_rules(text) == rules);
}

TEST_CASE("malformed limit rules are refused") {
  const std::string text = GENERATE("", " ", ",", "Kep", "cpu", "cpu=", "=Keep", "mem=Fit", "Keep,Fit",
                                    "cpu=Keep,cpu=Fit", "cpu=Keep memory=Fit", "cpu=Keep=Fit", "Keep,memory=Fit");
  CAPTURE(text);
  CHECK_FALSE(parse_limit_rules(text));
}

TEST_CASE("an algorithm's name is read in any case") {
  CHECK(parse_algorithm(" Classic ") == Algorithm::classic);
  CHECK_FALSE(parse_algorithm("classical"));
}

}  // namespace
}  // namespace snug::test
