#include "test/unit/updater/situations.h"

namespace snug::test {

namespace {

/// Whoever chose `Proportional` had these pods cut, and their resizes have been seen to be free.
Scene below_template() {
  return cut_down(3).tried().with_history().with_vpa(
      [](const VpaBuilder& v) { return v.with_limits(LimitRule::proportional); });
}

const Resources after_a_failure = roomy.memory(250_Mi, 4_Gi).resources;

}  // namespace

TEST_CASE("a kill below the template's limit gives every pod that limit at once, for eight days") {
  const Scene untried = below_template().with([](Scene& s) { s.vpa.record.verdicts.clear(); });
  const Scene web = settled(untried.killed(noon), noon).restarted(noon + 5s);
  for (const int pod : {0, 1, 2}) {
    CHECK(size_in(web, pod) == cut.memory(250_Mi, 4_Gi).resources);
  }
  CHECK(plan(web.tried(), noon + 8 * 24h - 1s) == changes_nothing);
  CHECK(plan(web.tried(), noon + 8 * 24h) == resizes(1));
}

TEST_CASE("a limit that stays above its rule says why, though the request is at its target") {
  const Scene web = settled(below_template().killed(noon), noon).restarted(noon + 5s).tried();
  CHECK(plan(web, noon + 48h) == waits(Reason::trouble_below_template));

  const Scene raised = web.with([](Scene& s) {
    s.vpa.record.troubles.clear();
    s.vpa.record.raised["app"] = {.size = {.limits = {.memory = 4_Gi}}, .until = noon + 72h};
  });
  CHECK(plan(raised, noon + 48h) == waits(Reason::template_raised));
}

TEST_CASE("memory pressure on the node returns the memory request") {
  const Scene by_kernel = below_template().killed(noon).with([](Scene& s) { s.node.memory_pressure_at = noon; });
  const Scene by_kubelet = below_template().with_first_pod([](Pod& pod) {
    pod.phase = Phase::failed;
    pod.containers.front().status.evicted_at = noon;
  });
  CHECK(size_in(planned(by_kernel, noon), 2).requests == Amounts{25_m, 1_Gi});
  CHECK(size_in(planned(by_kubelet, noon), 2).requests == Amounts{25_m, 1_Gi});
}

TEST_CASE("a crash loop or an end by a signal returns both limits and the CPU request") {
  const Scene crashing =
      below_template().with_first_pod([](Pod& pod) { pod.containers.front().status.crash_looping = true; });
  const Scene signalled = below_template().restarted(noon).with_first_pod(
      [](Pod& pod) { pod.containers.front().status.last_termination->exit_code = 143; });
  CHECK(size_in(planned(crashing, noon), 2) == after_a_failure);
  CHECK(size_in(planned(signalled, noon), 2) == after_a_failure);
  CHECK_THAT(plan(signalled, noon).actions.at(0).evidence, Catch::StartsWith("app exited with code 143, and returns"));
  CHECK(plan(below_template().restarted(noon), noon) == changes_nothing);
}

TEST_CASE("a new pod has five minutes to be Ready, or what its start-up probe allows") {
  const auto starting = [](Duration allowance) {
    return below_template().with_first_pod([&](Pod& pod) {
      pod.ready = false;
      pod.containers.front().status.running_since = noon;
      pod.containers.front().startup_allowance = allowance;
    });
  };
  CHECK(plan(starting(0s), noon + 299s) == changes_nothing);
  CHECK(plan(starting(0s), noon + 299s).look_again == noon + 5min);
  CHECK(size_in(planned(starting(0s), noon + 5min), 2) == after_a_failure);
  CHECK(plan(starting(20min), noon + 19min) == changes_nothing);
  CHECK(plan(starting(20min), noon + 20min) == resizes(3, Reason::trouble_below_template));
}

TEST_CASE("trouble at the template's own size is not snug's to answer") {
  const Scene web =
      workload(2, roomy).with_first_pod([](Pod& pod) { pod.containers.front().status.crash_looping = true; });
  CHECK(planned(web, noon).vpa.record.troubles.empty());
}

TEST_CASE("in mode Initial, and after a Job has failed, trouble is recorded for the next pods") {
  const Scene failed = below_template().in_mode(UpdateMode::initial).killed(noon).with_first_pod([](Pod& pod) {
    pod.phase = Phase::failed;
  });
  CHECK(plan(failed, noon + 1h) == changes_nothing);
  CHECK(planned(failed, noon + 1h).vpa.record.troubles.at("app") ==
        Trouble{.limits = {.memory = noon + 8 * 24h}, .sign = "was OOM-killed at its limit"});
}

}  // namespace snug::test
