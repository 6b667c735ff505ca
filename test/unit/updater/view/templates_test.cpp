#include "test/unit/updater/situations.h"

namespace snug::test {

TEST_CASE("a request that the template raises stands for a day, whatever the history says") {
  const Scene before = planned(workload(1, roomy).tried().with_target("app", 500_m, 1_Gi).with_history(), noon);
  const ContainerBuilder raised = roomy.memory(3_Gi, 4_Gi);
  const Scene after = workload(1, raised).with([&](Scene& s) { s.vpa = before.vpa; });
  CHECK(plan(after, noon + 1h) == waits(Reason::template_raised));

  const Scene seen = planned(after, noon + 1h);
  CHECK(new_size(plan(seen.with_target("app", 100_m), noon + 2h)) == raised.cpu(100_m, 2_cores).resources);
  CHECK(new_size(plan(seen, noon + 25h)) == roomy.resources);
}

TEST_CASE("a template that is lowered sets no floor") {
  const Scene before = planned(workload(1, roomy), noon);
  const Scene after = workload(1, cut).with([&](Scene& s) { s.vpa = before.vpa; });
  CHECK(planned(after, noon + 1h).vpa.record.raised.empty());
}

}  // namespace snug::test
