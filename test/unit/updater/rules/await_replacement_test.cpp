#include "test/unit/updater/situations.h"

namespace snug::test {

TEST_CASE("the next eviction waits for the replacement, and does not come if that arrives unchanged") {
  const Scene evicted = planned(recreating(2), noon);
  const auto replaced_by = [&](const Container& c) {
    return evicted.with_first_pod([&](Pod& first) { first = pod(c).named("new").running(noon + 1s); });
  };
  CHECK(plan(evicted.with([](Scene& s) { s.vpa.min_replicas = 1; }), noon + 1min) == waits(Reason::eviction_tolerance));
  CHECK(plan(replaced_by(costly_app.memory(512_Mi, 512_Mi)), noon + 1min) == evicts(1));

  const Scene stopped = planned(replaced_by(costly_app), noon + 1min);
  CHECK(plan(stopped, noon + 30min) == waits(Reason::replacement_unchanged));
  CHECK(plan(stopped, noon + 31min) == evicts(1));
}

TEST_CASE("an eviction that got no answer may still arrive, so no other pod goes in its place") {
  const auto failed = [](Reason reason) {
    return planned(recreating(2), noon).with_first_pod([&](Pod& pod) {
      pod.deleting = false;
      pod.record.failures = {.reason = reason, .last = noon};
    });
  };
  CHECK(plan(failed(Reason::api_error), noon + 29s) == waits(Reason::eviction_tolerance));
  CHECK(plan(failed(Reason::api_error), noon + 30s) == evicts(1));
  CHECK(plan(failed(Reason::pdb_exhausted), noon + 1s) == evicts(1));
}

}  // namespace snug::test
