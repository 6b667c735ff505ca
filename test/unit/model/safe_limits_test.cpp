#include "test/unit/model/fitting.h"

namespace snug::test {
namespace {

TEST_CASE("a memory limit stays above usage, while CPU still grows") {
  const auto given = pod(app.cpu(100_m).memory(1_Gi, 2_Gi));
  const auto wanted = proportional().with_target("app", 500_m, 300_Mi);
  CHECK(resized(given, wanted, {}, {1_m, 850_Mi}) ==
        gives(app.cpu(500_m).memory(300_Mi, 1000_Mi), {Reason::memory_in_use}));
  CHECK(resized(given, wanted, {}, {1_m, 2000_Mi}) ==
        gives(app.cpu(500_m).memory(300_Mi, 2_Gi), {Reason::memory_in_use}));
  CHECK(resized(given, wanted, {}, {1_m, none}) == gives(app.cpu(500_m).memory(300_Mi, 2_Gi), {Reason::usage_unknown}));
}

TEST_CASE("a request that equalled its limit leaves it only where that covers usage and keeps the QoS class") {
  const auto burstable = app.cpu(100_m).memory(1_Gi, 1_Gi);
  const auto guaranteed = app.cpu(100_m, 100_m).memory(1_Gi, 1_Gi);
  const auto wanted = proportional().with_target("app", 900_Mi);
  CHECK(resized(pod(burstable), wanted, {}, {1_m, 850_Mi}) ==
        gives(burstable.memory(900_Mi, 1000_Mi), {Reason::memory_in_use}));
  CHECK(resized(pod(burstable), wanted, {}, {1_m, 950_Mi}) == gives(burstable, {Reason::memory_in_use}));
  CHECK(resized(pod(guaranteed), wanted, {}, {1_m, 850_Mi}) ==
        gives(guaranteed.memory(1000_Mi, 1000_Mi), {Reason::memory_in_use}));
}

TEST_CASE("no resize brings in a default limit that is too low") {
  const Around around{.limit_ranges = {{.defaults = {.limits = {.memory = 512_Mi}}}}};
  const auto unlimited = app.cpu(100_m).memory(100_Mi);
  const auto wanted = proportional().with_target("app", 500_m);
  CHECK(resized(pod(unlimited), wanted, around, {1_m, 2_Gi}) == gives(unlimited, {Reason::limit_range_defaults}));
  CHECK(resized(pod(unlimited), wanted, around, {1_m, none}) == gives(unlimited, {Reason::limit_range_defaults}));
  CHECK(resized(pod(unlimited), wanted, around, {1_m, 100_Mi}) == gives(unlimited.cpu(500_m)));
}

TEST_CASE("a JVM's limit covers its heap, or stays where the heap is not visible") {
  const auto wanted = proportional().with_target("app", 1_Gi);
  const auto sized = app.memory(3_Gi, 4_Gi);
  CHECK(resized(pod(sized.jvm(2_Gi)), wanted, {}, {1_m, 900_Mi}) ==
        gives(app.memory(1_Gi, 2560_Mi), {Reason::runtime_memory}));
  CHECK(created(pod(sized.jvm(2_Gi)), wanted) == gives(app.memory(1_Gi, 2560_Mi), {Reason::runtime_memory}));
  CHECK(created(pod(sized.jvm()), wanted) == gives(app.memory(1_Gi, 4_Gi), {Reason::runtime_memory}));
  const auto go = sized.with([](Container& c) { c.runtime.go_memory_limit = 2_Gi; });
  CHECK(created(pod(go), wanted) == gives(app.memory(1_Gi, 2_Gi), {Reason::runtime_memory}));
}

TEST_CASE("a memory limit stays above any replica's use in the last hour") {
  const auto seen =
      after_a_week(300_Mi, 850_Mi).with_limits(LimitRule::proportional).observing("app", [](ContainerObserved& each) {
        each.last_hour.memory = 850_Mi;
      });
  const auto held = gives(app.memory(300_Mi, 1000_Mi), {Reason::memory_in_use});
  CHECK(created(pod(app.memory(1_Gi, 2_Gi)), seen) == held);
  CHECK(resized(pod(app.memory(1_Gi, 2_Gi)), seen) == held);
}

TEST_CASE("a memory limit covers the peak and a memory-backed volume, however empty that is") {
  const auto mounting = [](Bytes volumes) {
    return pod(app.memory(2_Gi, 4_Gi).with([&](Container& c) { c.memory_volumes = volumes; }));
  };
  const Vpa lowering =
      GENERATE(after_a_week(502_Mi, 502_Mi).with_limits(LimitRule::fit), proportional().with_target("app", 502_Mi));
  const auto covered = gives(app.memory(502_Mi, 3000_Mi), {Reason::memory_volume});
  CHECK(created(mounting(2_Gi), lowering) == covered);
  CHECK(resized(mounting(2_Gi), lowering) == covered);
  CHECK(resized(mounting(Bytes::max()), lowering) == gives(app.memory(502_Mi, 4_Gi), {Reason::memory_volume}));
}

TEST_CASE("no CPU limit falls below 1.2 times the use of the busiest replica") {
  const auto given = pod(app.cpu(1_cores, 2_cores));
  const auto followers = proportional().with_target("app", 25_m);
  CHECK(resized(given, followers, {}, {1500_m}) == gives(app.cpu(25_m, 1800_m), {Reason::cpu_in_use}));
  CHECK(resized(given, followers, {}, {1900_m}) == gives(app.cpu(25_m, 2_cores), {Reason::cpu_in_use}));
  CHECK(resized(given, followers, {}, {}) == gives(app.cpu(25_m, 2_cores), {Reason::usage_unknown}));

  const auto seen = followers.with_a_day_of("app", 1500_m).observing("app", [](ContainerObserved& each) {
    each.last_hour.cpu = 1500_m;
  });
  CHECK(created(given, seen) == gives(app.cpu(25_m, 1800_m), {Reason::cpu_in_use}));
}

TEST_CASE("no limit falls in a running pod of a Job, or in one that never restarts") {
  const auto loader = pod(app.cpu(1_cores, 4_cores).memory(2_Gi, 4_Gi));
  const auto work =
      GENERATE_COPY(loader.owned_by("batch", "Job"), loader.with([](Pod& p) { p.restarts_containers = false; }));
  const auto quiet = vpa().with_target("app", 25_m, 500_Mi).with_a_week_of("app", 20_m, 500_Mi);
  CHECK(resized(work, quiet.with_limits(GENERATE(LimitRule::fit, LimitRule::proportional))) ==
        gives(app.cpu(25_m, 4_cores).memory(500_Mi, 4_Gi), {Reason::cannot_restart}));
  CHECK(created(work, quiet.with_limits(LimitRule::fit)) == gives(app.cpu(25_m, 1100_m).memory(500_Mi, 1100_Mi)));
}

TEST_CASE("no limit falls where the template is unknown") {
  const auto stray = pod(app.memory(2_Gi, 4_Gi)).running();
  const auto quiet = after_a_week(500_Mi, 500_Mi).with_limits(GENERATE(LimitRule::fit, LimitRule::proportional));
  const auto stays = gives(app.memory(500_Mi, 4_Gi), {Reason::template_unknown});
  CHECK(Scene(stray, quiet, {}, noon).resize(using_now(stray, idle)) == stays);
  CHECK(resized(stray, quiet, {.owner = owner_of(app.memory(2_Gi))}) == stays);
}

TEST_CASE("a limit that was added after snug's webhook does not fall") {
  CHECK(resized(sized(app.memory(2_Gi), app.memory(2_Gi, 4_Gi)), after_a_week(500_Mi, 500_Mi)) ==
        gives(app.memory(500_Mi, 4_Gi), {Reason::template_unknown}));
}

}  // namespace
}  // namespace snug::test
