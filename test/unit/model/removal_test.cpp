#include "test/unit/model/fitting.h"

namespace snug::test {
namespace {

const ContainerBuilder limited_app = app.cpu(100_m, 1_cores).memory(256_Mi, 1_Gi);

VpaBuilder removing() {
  return after_a_week(200_m, 150_m).with([](Vpa& v) { v.limits.cpu = LimitRule::remove; });
}

TEST_CASE("Remove leaves the CPU limit out of a new pod, with a target or without") {
  CHECK(created(pod(limited_app), removing()) == gives(limited_app.cpu(200_m)));
  CHECK(created(pod(limited_app), removing().with([](Vpa& v) { v.recommendation.clear(); })) ==
        gives(limited_app.cpu(100_m)));
}

TEST_CASE("Remove acts as Keep in a running pod, and adds no limit to one that it has left without") {
  CHECK(resized(pod(limited_app), removing()).sizes == resized(pod(limited_app), after_a_week(200_m, 150_m)).sizes);
  CHECK(resized(sized(limited_app, limited_app.cpu(100_m)), removing()) == gives(limited_app.cpu(200_m)));
}

TEST_CASE("Remove acts as Keep where the pod needs its limit") {
  ContainerBuilder needy = limited_app;
  Around around;
  SECTION("Guaranteed") { needy = app.cpu(1_cores, 1_cores).memory(1_Gi, 1_Gi); }
  SECTION("a default") { around.limit_ranges = {{.defaults = {.limits = {.cpu = 2_cores}}}}; }
  SECTION("a maximum") { around.limit_ranges = {{.whole_pod = true, .max = {.cpu = 4_cores}}}; }
  SECTION("a ratio") { around.limit_ranges = {{.max_ratio_milli = {.cpu = 20'000}}}; }
  SECTION("a quota") { around.quotas = {{.name = "compute", .hard = {.limits = {.cpu = 100_cores}}}}; }
  SECTION("GOMAXPROCS") { needy.runtime.reads_cpu_limit = true; }
  SECTION("a JVM") { needy = needy.jvm(); }
  const Outcome kept = outcome_of(created(pod(needy), removing(), around), "app");
  CHECK(kept.size == created(pod(needy), after_a_week(200_m, 150_m), around).sizes.at("app"));
  CHECK(kept.size.limits.cpu >= 1_cores);
  CHECK(kept.why.contains(Reason::limit_not_removed));
}

TEST_CASE("Remove touches no limit that snug does not write") {
  const ContainerPolicy leaves =
      GENERATE(policy().only_requests(), policy().controls_only(Resource::memory), policy().turned_off());
  CHECK(created(pod(limited_app), removing().with_policy(leaves)).sizes.at("app").limits.cpu == 1_cores);
  const Container proxy = container("proxy").cpu(10_m, 100_m).native_sidecar();
  CHECK(created(pod({proxy, limited_app}), removing()).sizes.at("proxy") == proxy.resources);
}

TEST_CASE("Remove is for CPU alone") {
  CHECK(parse_limit_rules("cpu=remove, memory=Fit") == LimitRules{LimitRule::remove, LimitRule::fit});
  CHECK_FALSE(parse_limit_rules("memory=Remove"));
  CHECK_FALSE(parse_limit_rules("Remove"));
}

}  // namespace
}  // namespace snug::test
