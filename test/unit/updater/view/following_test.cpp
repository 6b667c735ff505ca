#include "test/unit/updater/situations.h"

namespace snug::test {

TEST_CASE("the CPU request follows the load only where that is free, and stops once a raise is Deferred") {
  const auto load = [](Millicores cpu) { return [=](Scene& s) { s.vpa.following = {{{"app", cpu}}, noon + 2h}; }; };
  const auto idle = [&](const Container& c) {
    return workload(1, c).tried().with_target("app", 1_cores).with(load(200_m));
  };
  const ContainerBuilder busy = app.cpu(1_cores, 2_cores);
  CHECK(new_size(plan(idle(busy), noon)) == app.cpu(200_m, 2_cores).resources);
  CHECK(plan(idle(busy), noon + 2h) == changes_nothing);
  CHECK(plan(idle(busy.restarts_on(Resource::cpu)), noon) == changes_nothing);
  CHECK(plan(idle(busy.cpu(1_cores, 1_cores)), noon) == changes_nothing);

  const Scene morning = planned(planned(idle(busy), noon).applied().with(load(900_m)), noon + 1h);
  CHECK(planned(morning.answered(Answer::deferred), noon + 1h).vpa.record.no_following_until == noon + 25h);
}

TEST_CASE("the CPU request does not follow the load down while the container is young, or under an HPA") {
  const Scene web = workload(1, app.cpu(1_cores, 2_cores)).tried().with_target("app", 1_cores).with([](Scene& s) {
    s.vpa.following = {{{"app", 200_m}}, noon + 2h};
  });
  CHECK(plan(web.with_history(), noon) == resizes(1, Reason::following_load));
  CHECK(plan(web.young(), noon) == changes_nothing);
  CHECK(plan(web.with([](Scene& s) { s.hpas = {{.utilisation = {{"", {.cpu = true}}}}}; }), noon) ==
        waits(Reason::hpa_conflict));
}

}  // namespace snug::test
