#include "test/unit/updater/situations.h"

namespace snug::test {
namespace {

Scene refused(const Scene& scene, Time at, const std::string& message = R"(pods "web-x" is forbidden: too large)") {
  return planned(scene.with([&](Scene& s) { s.failed_create = {at, message}; }), at);
}

}  // namespace

TEST_CASE("a refused pod stops evictions for an hour, and for twice as long the next time") {
  const Scene once = refused(recreating(4), noon);
  CHECK(plan(once, noon + 59min) == waits(Reason::pod_refused));
  CHECK(plan(once, noon + 60min) == evicts(1));
  const Scene twice = refused(once, noon + 61min);
  CHECK(plan(twice, noon + 180min) == waits(Reason::pod_refused));
  CHECK(plan(twice, noon + 181min) == evicts(1));
}

TEST_CASE("if a pod of the template's size is refused too, sizing goes on") {
  const Scene web = refused(workload(2, app).with_target("app", 2_cores).in_mode(UpdateMode::initial), noon);
  CHECK(refusal_stands(refused(web, noon + 2s).vpa.record, noon + 2s));
  const Scene not_size = refused(web, noon + 10s);
  CHECK_FALSE(refusal_stands(not_size.vpa.record, noon + 10s));

  const auto stands_after = [&](Duration later, const char* message) {
    return refusal_stands(refused(not_size, noon + later, message).vpa.record, noon + later);
  };
  CHECK_FALSE(stands_after(1min, R"(pods "web-y" is forbidden: too large)"));
  CHECK(stands_after(1min, R"(pods "web-y" is forbidden: another policy)"));
  CHECK(stands_after(6min, R"(pods "web-y" is forbidden: too large)"));
}

TEST_CASE("a refusal that size cannot have caused changes nothing") {
  const Scene web = workload(2, app).in_mode(UpdateMode::initial);
  const char* by_quota = R"(pods "web-x" is forbidden: exceeded quota: compute)";
  CHECK_FALSE(refused(web, noon).vpa.record.refusal);
  CHECK_FALSE(refused(web.with_target("app", 2_cores).in_mode(UpdateMode::off), noon).vpa.record.refusal);
  CHECK_FALSE(refused(web.with_target("app", 30_m), noon, by_quota).vpa.record.refusal);
  CHECK(refused(web.with_target("app", 2_cores), noon, by_quota).vpa.record.refusal);
}

TEST_CASE("one pod is evicted first, and more only once a replacement has been admitted") {
  const Scene first = planned(recreating(8), noon);
  REQUIRE(first.vpa.record.disruptions.size() == 1);
  CHECK(plan(first, noon + 5s) == waits(Reason::canary_under_way));
  CHECK(plan(first.replaced(noon + 1s), noon + 5s) == evicts(3));
}

}  // namespace snug::test
