#include "updater/disruption_limit.h"

#include "test/unit/updater/situations.h"

namespace snug::test {

TEST_CASE("the cluster-wide limit counts disruptions a minute, and those under way") {
  DisruptionLimit limit({.disruptions_per_minute = 3, .disruptions_at_once = 4});
  limit.charge({"shop", "web"}, plan(recreating_after_the_first(4), noon), noon);
  CHECK(limit.allowance(noon + 59s).disruptions == 1);
  CHECK(limit.allowance(noon + 60s).disruptions == 2);
  limit.charge({"shop", "web"}, {}, noon + 60s);
  CHECK(limit.allowance(noon + 60s).disruptions == 3);
}

TEST_CASE("upstream's rate limit has one bucket for evictions and one for resizes") {
  DisruptionLimit limit({.rate_limit = 0.5, .rate_burst = 2});
  limit.charge({"shop", "web"}, plan(recreating_after_the_first(4), noon), noon);
  CHECK(limit.allowance(noon + 1s).resizes == 2);
  CHECK(limit.allowance(noon + 1s).evictions == 0);
  CHECK(limit.allowance(noon + 2s).evictions == 1);
  CHECK(plan(recreating_after_the_first(4), noon, {.allowance = limit.allowance(noon)}) == waits(Reason::rate_limited));
}

}  // namespace snug::test
