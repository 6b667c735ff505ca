#include "updater/execution.h"

#include "test/unit/updater/scene.h"

namespace snug::test::executing {
namespace {

using enum Call::Kind;
using Status = Reply::Status;
using Result = Execution::Result;

const ContainerBuilder app = container("app").cpu(100_m).memory(256_Mi).restarts_on(Resource::memory);

struct Run {
  Scene before = workload(2, app).with_target("app", 512_Mi);
  Execution execution{plan(before, pdb_allowing(1), noon).actions.front(), noon};
  std::vector<Call> calls;

  /// The call numbered `failing` gets `failure`; the others succeed, and return the pod with `returned`.
  explicit Run(std::size_t failing = 99, const Reply& failure = {}, const Container& returned = app.memory(512_Mi)) {
    while (const auto call = execution.next()) {
      Pod answer = pod(returned);
      answer.resource_version = "after-" + std::to_string(calls.size());
      execution.answer(calls.size() == failing ? failure : Reply{.pod = &answer});
      calls.push_back(*call);
    }
  }

  std::vector<Call::Kind> kinds() const {
    std::vector<Call::Kind> sent;
    std::ranges::transform(calls, std::back_inserter(sent), &Call::kind);
    return sent;
  }

  /// With the record that the last call stored.
  Scene after() const {
    return before.with([&](Scene& s) {
      s.pods.front().record = calls.back().record;
      s.pods.back().do_not_disrupt = true;
    });
  }
};

}  // namespace

TEST_CASE("a restarting resize is a dry run, the record, the reservation, and the resize at the record's version") {
  const Run run;
  REQUIRE(run.kinds() == std::vector{resize, annotate, update_pdb, resize});
  CHECK(run.calls[0].dry_run);
  CHECK_FALSE(run.calls[3].dry_run);
  CHECK(run.calls[3].resource_version == "after-1");
  CHECK(run.calls[3].sizes == Sizes{{"app", {.requests = {.memory = 512_Mi}}}});
  CHECK(run.execution.result() == Result::done);
}

TEST_CASE("a resize whose dry run changes anything else is not sent") {
  const Run run(99, {}, app.memory(512_Mi, 512_Mi));
  CHECK(run.kinds() == std::vector{resize, annotate});
  CHECK(plan(run.after(), noon + 1h) == waits(Reason::side_effects));
}

TEST_CASE("a resize that lost the race for the PDB is not sent") {
  const Run run(2, {.status = Status::conflict});
  CHECK(run.kinds() == std::vector{resize, annotate, update_pdb, annotate});
  CHECK(run.execution.result() == Result::stale);
  CHECK_FALSE(run.calls.back().record.resize);
}

TEST_CASE("a refusal leads to an eviction only if that cures it") {
  const auto next = [](std::size_t call, Status status, const char* message = "") {
    return plan(Run(call, {status, message}).after(), noon + 4s);
  };
  CHECK(next(0, Status::node_capacity) == evicts(1));
  CHECK(next(0, Status::invalid, "Pod running on node without support for resize") == evicts(1));
  CHECK(next(0, Status::invalid, "spec: Forbidden: only cpu and memory resources are mutable") == evicts(1));
  CHECK(next(2, Status::forbidden) == evicts(1));
  CHECK(next(0, Status::forbidden, "a policy denied the request") == waits(Reason::resize_refused));
}

TEST_CASE("an unknown refusal is tried again within seconds, and then ever less often") {
  const Scene refused = Run(0, {Status::forbidden, "not yet ready to handle request"}).after();
  const auto [count, wait] = GENERATE(table<int, Duration>({{1, 5s}, {2, 20s}, {4, 320s}, {9, 24h}, {1000, 24h}}));
  const Scene web = refused.with_first_pod([times = count](Pod& pod) { pod.record.refusals.at(0).count = times; });
  CHECK(plan(web, noon + wait - 1s) == waits(Reason::resize_refused));
  CHECK(plan(web, noon + wait) == restarts(1));
}

TEST_CASE("the parts of a refused resize go one at a time, the free one first") {
  const Scene web = workload(1, app).with_target("app", 50_m, 512_Mi).with_first_pod([](Pod& pod) {
    const Sizes both{{"app", {.requests = {50_m, 512_Mi}}}};
    pod.record.refusals = {{.reason = Reason::resize_refused, .asked = both, .at = noon}};
  });
  CHECK(new_size(plan(web, noon)) == app.cpu(50_m).resources);
  CHECK(plan(web.with([](Scene& s) { s.vpa.paused_until = Time::max(); }), noon) == waits(Reason::resize_refused));
}

TEST_CASE("a part of a refused resize that is not worth a restart does not hold up one that is") {
  const Scene web = workload(2, app.restarts_on(Resource::cpu)).with_target("app", 150_m, 128_Mi).with([](Scene& s) {
    const Sizes both{{"app", {.requests = {150_m, 128_Mi}}}};
    s.vpa.recommendation["app"].lower_bound.cpu = 50_m;
    s.pods.front().record.refusals = {{.reason = Reason::resize_refused, .asked = both, .at = noon}};
    s.pods.back().do_not_disrupt = true;
  });
  CHECK(new_size(plan(web, noon)) == app.memory(128_Mi).resources);
}

TEST_CASE("a call that fails for a passing cause is tried again after a while, and never leads to an eviction") {
  const Run run(3, {GENERATE(Status::throttled, Status::unavailable)});
  CHECK(run.execution.result() == Result::failed);
  CHECK(plan(run.after(), noon) == waits(Reason::api_error));
  CHECK(plan(run.after(), noon + 1s) == restarts(1));
}

}  // namespace snug::test::executing
