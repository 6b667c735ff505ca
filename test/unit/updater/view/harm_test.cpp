#include "test/unit/updater/situations.h"

namespace snug::test {

TEST_CASE("harm soon after a decrease restores the last good size, for a day") {
  const Scene unready = shrunk().with_first_pod([](Pod& pod) {
    pod.ready = false;
    pod.ready_changed = noon + 1min;
  });
  CHECK(new_size(plan(shrunk().killed(noon + 1min), noon + 1min)) == app.resources);
  CHECK(plan(unready, noon + 1min) == resizes(1, Reason::harm_after_decrease));
  CHECK(plan(unready, noon + 1h) == changes_nothing);

  const Scene restored = planned(planned(unready, noon + 1min).applied().restarted(noon + 2min), noon + 2min);
  CHECK(plan(restored, noon + 24h) == waits(Reason::floor));
  CHECK(plan(restored, noon + 25h) == resizes(1));
}

}  // namespace snug::test
