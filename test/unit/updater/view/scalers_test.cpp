#include "test/unit/updater/situations.h"

namespace snug::test {

TEST_CASE("an HPA that is gone counts for an hour, and one of KEDA's for a week") {
  const auto gone_since_noon = [](bool keda) {
    const Scene web = workload(1, roomy).tried().with_target("app", 25_m).with_history().with([&](Scene& s) {
      s.hpas = {{.keda = keda, .utilisation = {{"", {.cpu = true}}}}};
    });
    return planned(planned(web, noon - 30 * 24h).with([](Scene& s) { s.hpas.clear(); }), noon);
  };
  CHECK(plan(gone_since_noon(false), noon + 59min) == waits(Reason::hpa_conflict));
  CHECK(plan(gone_since_noon(false), noon + 1h) == resizes(1));
  CHECK(plan(gone_since_noon(true), noon + 6 * 24h) == waits(Reason::hpa_conflict));
  CHECK(plan(gone_since_noon(true), noon + 7 * 24h) == resizes(1));
}

}  // namespace snug::test
