#include "test/unit/updater/situations.h"

namespace snug::test {

TEST_CASE("a condition names a limit that is below the template's only because nobody chose a rule") {
  CHECK(plan(cut_down(1), noon) == waits(Reason::limit_below_template));
  CHECK(plan(cut_down(1).with_vpa([](const VpaBuilder& v) { return v.with_limits(LimitRule::proportional); }), noon)
            .holds.empty());
}

TEST_CASE("a Guaranteed pod keeps its size, and a condition gives the waste in every mode that acts") {
  const UpdateMode mode = GENERATE(UpdateMode::initial, UpdateMode::recreate, UpdateMode::in_place_or_recreate);
  const Scene web = workload(2, roomy.cpu(2_cores, 2_cores).memory(4_Gi, 4_Gi)).with_target("app", 25_m, 250_Mi);
  CHECK(plan(web.with_history().in_mode(mode), noon) == waits(Reason::guaranteed_waste));
}

}  // namespace snug::test
