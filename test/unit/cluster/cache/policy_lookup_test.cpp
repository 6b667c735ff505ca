#include "cluster/cache/policy_lookup.h"

#include "cluster/cache/enrolled.h"
#include "cluster/cache/lookup.h"
#include "model/settings.h"
#include "test/unit/builders.h"

namespace snug::test {
namespace {

StoredPolicy stored_policy(const std::string& name, const std::string& spec) {
  return decode_sizing_policy(JsonDocument(R"({"metadata":{"name":")" + name + R"("},"spec":)" + spec + "}").root());
}

struct Fleet : Cache {
  Fleet() {
    label_namespace({{"team", "shop"}});
    label_workload({{"tier", "web"}});
    vpas.put(web.key, web);
  }

  void label_namespace(const Labels& labels) { namespaces.put({.name = "shop"}, {.labels = labels}); }
  void label_workload(const Labels& labels) {
    owners.put(owner_key("shop", web.target_ref), {.self = web.target_ref, .labels = labels});
  }
  void apply(const std::string& name, const std::string& spec) {
    sizing_policies.put({.name = name}, stored_policy(name, spec));
  }

  const Vpa& cached() const { return *vpas.find(web.key); }
  std::string applied() const { return cached().sizing_policy ? cached().sizing_policy->name : "none"; }

  Vpa web = vpa();
};

TEST_CASE("the policy of the highest priority applies, then the first by name") {
  Fleet fleet;
  fleet.apply("m", "{}");
  fleet.apply("z", "{}");
  CHECK(fleet.applied() == "m");
  fleet.apply("a", R"({"priority":-1})");
  CHECK(fleet.applied() == "m");
  fleet.apply("z", R"({"priority":1})");
  CHECK(fleet.applied() == "z");
  fleet.sizing_policies.erase({.name = "z"});
  CHECK(fleet.applied() == "m");
}

TEST_CASE("a VPA's policy follows the labels of its namespace and of its target") {
  Fleet fleet;
  fleet.apply("shops", R"({"namespaceSelector":{"matchLabels":{"team":"shop"}},
    "workloadSelector":{"matchExpressions":[{"key":"tier","operator":"NotIn","values":["db"]}]}})");
  CHECK(fleet.applied() == "shops");
  fleet.label_workload({{"tier", "db"}});
  CHECK(fleet.applied() == "none");
  fleet.label_workload({});
  CHECK(fleet.applied() == "shops");
  fleet.label_namespace({});
  CHECK(fleet.applied() == "none");
}

TEST_CASE("a policy applies whole, below the annotations and above the flags") {
  Fleet fleet;
  fleet.apply("a", R"({"limits":{"cpu":"Remove","memory":"Fit"},"minHistory":"72h"})");
  fleet.apply("b", R"({"algorithm":"classic"})");
  fleet.web.limits.memory = LimitRule::keep;
  fleet.vpas.put(fleet.web.key, fleet.web);

  const VpaSettings settings =
      settings_for(fleet.cached(), {.algorithm = Algorithm::steady, .min_history = std::chrono::hours(1)});

  CHECK(settings.limit_rules == PerResource<LimitRule>{LimitRule::remove, LimitRule::keep});
  CHECK(settings.origins.limits == PerResource<Origin>{Origin::sizing_policy, Origin::annotation});
  CHECK(settings.min_history == std::chrono::hours(72));
  CHECK(settings.algorithm == Algorithm::steady);
  CHECK(settings.origins.algorithm == Origin::flag);
}

TEST_CASE("what cannot be read in a policy lets snug do least") {
  const SizingPolicy wrong = *stored_policy("wrong", R"({"createVPAs":{"updateMode":"Always"},"algorithm":"leaner",
    "limits":{"cpu":"Half","memory":"Remove"},"minHistory":"soon"})")
                                  .spec;
  CHECK(wrong.problems.size() == 5);
  CHECK(wrong.creates_vpas == UpdateMode::off);
  CHECK(wrong.algorithm == Algorithm::steady);
  CHECK(wrong.limits == LimitRules{LimitRule::keep, LimitRule::keep});
  CHECK(wrong.min_history > std::chrono::days(365));
}

TEST_CASE("a policy whose selector cannot be read selects nothing, and leaves the workload to the others") {
  Fleet fleet;
  fleet.apply("a",
              R"({"workloadSelector":{"matchExpressions":[{"key":"tier ","operator":"NotIn","values":["web"]}]}})");
  fleet.apply("b", "{}");
  CHECK(fleet.applied() == "b");
}

TEST_CASE("while a target's labels are unknown, the windows of every policy that may apply count") {
  Fleet fleet;
  fleet.apply("db", R"({"workloadSelector":{"matchLabels":{"tier":"db"}},"disruptionWindows":[{"from":"13:00"}]})");
  CHECK(windows_open_at(fleet, fleet.cached(), noon) == Time{});
  fleet.owners.erase(owner_key("shop", fleet.web.target_ref));
  CHECK(windows_open_at(fleet, fleet.cached(), noon) == noon + std::chrono::hours(1));
}

TEST_CASE("a person's VPA governs before snug's, even if it is Off, and gets its record in either order") {
  Cache cache;
  Vpa enrolled = vpa();
  enrolled.key = enrolled_key("shop", enrolled.target_ref);
  enrolled.enrolled = {.mode = enrolled.mode};
  enrolled.record.troubles["app"].limits.memory = noon;
  Vpa own = vpa(UpdateMode::off);
  own.created = noon;
  own.lacks.record = true;
  for (const Vpa& each : GENERATE(true, false) ? std::vector{enrolled, own} : std::vector{own, enrolled}) {
    cache.vpas.put(each.key, each);
  }
  Pod member = pod(container("app"));
  member.owner = own.target_ref;
  CHECK(vpa_for(cache, member)->key == own.key);
  CHECK(cache.vpas.find(own.key)->record == enrolled.record);
}

TEST_CASE("a VPA that snug creates has a legal name of its own") {
  CHECK(enrolled_key("shop", {"apps", "StatefulSet", "db"}).name == "db-statefulset-snug");
  const std::string stem(250, 'a');
  const std::string first = enrolled_key("shop", {"apps", "Deployment", stem + "1"}).name;
  CHECK(first.size() == 253);
  CHECK(first != enrolled_key("shop", {"apps", "Deployment", stem + "2"}).name);
}

}  // namespace
}  // namespace snug::test
