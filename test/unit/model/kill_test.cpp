#include "model/kill.h"

#include "test/unit/model/fitting.h"

namespace snug::test {
namespace {

TEST_CASE("only the kernel's word proves a kill, and a node's within two minutes is the node's") {
  const auto live = pod(app).running();
  const Termination killed{.oom_killed = true, .exit_code = 137, .finished = noon};
  CHECK(cause_of(killed, live, app, none) == Cause::limit);
  CHECK(cause_of(killed, live, app, noon - 90s) == Cause::node);
  CHECK(cause_of(killed, live, app, noon + 120s) == Cause::node);
  CHECK(cause_of(killed, live, app, noon - 121s) == Cause::limit);
  CHECK(cause_of({.exit_code = 137, .finished = noon}, live, app, noon) == Cause::signal);
}

TEST_CASE("a signal has no known sender, and counts unless a resize or the pod's own end explains it") {
  const auto live = pod(app).running();
  const auto cause_in = [](const Pod& where, int code) {
    return cause_of({.exit_code = code}, where, where.containers[0], none);
  };
  CHECK(cause_in(live, 137) == Cause::signal);
  CHECK(cause_in(live, 143) == Cause::signal);
  CHECK(cause_in(live, 1) == Cause::other);
  CHECK(cause_in(live.with([](Pod& p) { p.deleting = true; }), 143) == Cause::other);
  CHECK(cause_in(live.with([](Pod& p) { p.record.resize = Resize{.restarts = true}; }), 143) == Cause::other);
  CHECK(cause_in(live.with([](Pod& p) { p.record.resize = Resize{.sent = noon}; }), 143) == Cause::other);

  Pod failed = live.with([](Pod& p) { p.phase = Phase::failed; });
  CHECK(cause_in(failed, 137) == Cause::other);
  failed.restarts_containers = false;
  CHECK(cause_in(failed, 137) == Cause::signal);
  failed.containers[0].status.evicted_at = noon;
  CHECK(cause_in(failed, 137) == Cause::other);

  Pod job = pod({container("proxy"), app}).running();
  job.containers[0].kind = ContainerKind::native_sidecar;
  CHECK(cause_in(job, 143) == Cause::signal);
  job.containers[1].status.terminated.emplace();
  CHECK(cause_in(job, 143) == Cause::other);
}

TEST_CASE("the last run is the one that has just ended, even if nothing restarts it") {
  Container job = app;
  CHECK(last_run(job) == nullptr);
  job.status.last_termination = {.exit_code = 1};
  CHECK(last_run(job)->exit_code == 1);
  job.status.terminated = {.exit_code = 2};
  CHECK(last_run(job)->exit_code == 2);
}

TEST_CASE("a kill hit the limit of its time, not the one that answered it") {
  const Container raised = pod(app.memory(1_Gi, 2_Gi)).running().containers[0];
  const PodRecord resized_since{.resize = Resize{.sent = noon, .from = {{"app", app.memory(1_Gi, 1_Gi).resources}}}};
  CHECK(size_during({.finished = noon - 1s}, resized_since, raised).limits.memory == 1_Gi);
  CHECK(size_during({.finished = noon + 1s}, resized_since, raised).limits.memory == 2_Gi);
  const PodRecord answered{.raises = {{"app", {.last_kill = noon, .last_hit = 1_Gi}}}};
  CHECK(size_during({.finished = noon}, answered, raised).limits.memory == 1_Gi);
}

TEST_CASE("where a resize restarts the container, no run that began before it has the new limit") {
  Container raised = pod(app.memory(1_Gi, 2_Gi).restarts_on(Resource::memory)).running().containers[0];
  const PodRecord record{
      .resize =
          Resize{.sent = noon, .from = {{"app", app.memory(1_Gi, 1_Gi).resources}}, .restart_counts = {{"app", 1}}}};
  const Termination run{.finished = noon + 1s};
  const auto limit_hit = [&](int restarts) {
    raised.status.restart_count = restarts;
    return size_during(run, record, raised).limits.memory;
  };
  raised.status.last_termination = run;
  CHECK(limit_hit(2) == 1_Gi);
  CHECK(limit_hit(3) == 2_Gi);

  raised.status.running_since.reset();
  SECTION("while it waits for its restart") { raised.status.crash_looping = true; }
  SECTION("when it has just ended") { raised.status.terminated = run; }
  CHECK(limit_hit(1) == 1_Gi);
  CHECK(limit_hit(2) == 2_Gi);
}

TEST_CASE("the bump is the larger of a fifth and 100Mi, unless the policy has its own") {
  CHECK(bumped(50_Mi, policy(), {}) == 150_Mi);
  CHECK(bumped(1000_Mi, policy(), {}) == 1200_Mi);
  CHECK(bumped(1_Gi, {.oom_bump_ratio = 2}, {}) == 2_Gi);
  CHECK(bumped(1_Gi, {.oom_bump_ratio = 0.5, .oom_min_bump = 0_B}, {}) == 1_Gi);
  CHECK(bumped(Bytes::max(), policy(), {}) == Bytes::max());
}

TEST_CASE("the cap on a leak counts from the template's limit or the day's first, whichever is higher") {
  CHECK(leak_cap(544_Mi, 16_Gi) == 64_Gi);
  CHECK(leak_cap(2_Gi, 1_Gi) == 8_Gi);
  CHECK(leak_cap(100_Mi, none) == 1124_Mi);
}

}  // namespace
}  // namespace snug::test
