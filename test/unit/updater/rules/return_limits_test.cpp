#include "test/unit/updater/situations.h"

namespace snug::test {

TEST_CASE("limits that were cut return to the template's in place, one pod at a time") {
  const UpdateMode mode = GENERATE(UpdateMode::recreate, UpdateMode::in_place, UpdateMode::in_place_or_recreate);
  const Scene web = cut_down(3).tried().with_history().in_mode(mode);
  CHECK(new_size(plan(web, noon)) == roomy.cpu(25_m, 2_cores).memory(250_Mi, 4_Gi).resources);
  CHECK(plan(planned(web, noon), noon + 1s) == waits(Reason::resize_under_way));
  CHECK(plan(planned(web, noon).applied(), noon + 2s) == resizes(1, Reason::limit_returned));
}

TEST_CASE("a limit returns even from just below the template's") {
  const Scene web = workload(1, roomy).resized_to(roomy.memory(1_Gi, 4090_Mi)).with_target("app", 1_Gi).with_history();
  CHECK(new_size(plan(web, noon)) == roomy.resources);
}

TEST_CASE("nothing is restarted or evicted for a limit's return") {
  const UpdateMode mode = GENERATE(UpdateMode::recreate, UpdateMode::in_place_or_recreate);
  const ContainerBuilder guaranteed = roomy.cpu(2_cores, 2_cores).memory(4_Gi, 4_Gi);
  const auto cut_from = [&](const Container& c) {
    return workload(3, c)
        .resized_to(guaranteed.memory(600_Mi, 600_Mi))
        .with_target("app", 500_Mi)
        .with_history()
        .in_mode(mode)
        .with_other_node({64_cores, 64_Gi});
  };
  CHECK(new_size(plan(cut_from(guaranteed), noon)) == guaranteed.resources);
  CHECK(plan(cut_from(guaranteed.restarts_on(Resource::memory)), noon + 24h) == changes_nothing);
  CHECK(plan(cut_from(guaranteed).with([](Scene& s) { s.flags.in_place = false; }), noon + 24h) == changes_nothing);
  CHECK(plan(cut_from(guaranteed).with([](Scene& s) { s.node.requested = s.node.allocatable; }), noon + 24h) ==
        waits(Reason::resize_deferred));
}

TEST_CASE("no limit returns before snug's recommender has named its algorithm") {
  CHECK(plan(cut_down(1).with([](Scene& s) { s.vpa.snug_wrote = true; }), noon) == changes_nothing);
}

}  // namespace snug::test
