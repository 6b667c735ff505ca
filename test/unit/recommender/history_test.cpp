#include <rapidcheck/catch.h>

#include "test/unit/recommender/watched.h"

namespace snug::test {

TEST_CASE("a kill proves that the limit was needed, unless the node ran out") {
  Watched web(Algorithm::steady, container("app").memory(256_Mi, 2_Gi));
  web.run(1h, constant(10_m, 200_Mi));
  const Bytes before = web.memory();
  web.kill();
  SECTION("its own limit") {
    web.vpa.policies = {policy().at_most(8_Gi)};
    CHECK(web.observe());
    web.publish();
    CHECK(web.memory() == scale_down(2_Gi, 12, 10));
    CHECK(web.app().lower_bound.memory == web.memory());
    CHECK(web.advice.evidence.at("app").targets.memory.basis == Basis::kill);
  }
  SECTION("the node") {
    web.situation.node_out_of_memory = web.now - 10s;
    web.pass();
    CHECK(web.memory() == before);
  }
  SECTION("the node, long before") {
    web.situation.node_out_of_memory = web.now - 1h;
    web.pass();
    CHECK(web.memory() > before * 3);
  }
}

TEST_CASE("under Proportional and without maxAllowed, a day's kills raise the limit at most fourfold") {
  const Bytes request = GENERATE(2_Gi, 256_Mi, 64_Mi);
  const Bytes limit = 2_Gi;
  const Duration ran = GENERATE(Duration(1s), Duration(1h));
  Watched leak(Algorithm::adaptive, container("app").memory(request, limit));
  leak.settings.limits.memory = LimitRule::proportional;
  leak.pods[0].record.original["app"] = leak.pods[0].containers[0].resources;
  const auto next_limit = [&] { return scale_down(leak.memory(), limit.count(), request.count()); };
  const auto leak_for = [&](int hours) {
    for (int hour = 0; hour < hours; ++hour) {
      leak.kill(0, ran);
      leak.pass();
      leak.resize(container("app").memory(leak.memory(), next_limit()).resources);
      leak.run(1h, constant(10_m, request == limit ? next_limit() : 16_Mi));
      leak.restart();
      leak.pass();
    }
  };
  leak_for(1);
  CHECK(next_limit() >= scale_down(limit, 12, 10));
  leak_for(20);
  CHECK(next_limit() == limit * 4);
  leak.now += 4h;
  leak_for(20);
  CHECK(next_limit() == limit * 16);
}

TEST_CASE("a kill counts once, whatever the limit has become") {
  Watched web(Algorithm::steady, container("app").memory(1000_Mi, 1000_Mi));
  web.run(3 * day, constant(10_m, 200_Mi), 1h);
  web.kill();
  const Resources raised = container("app").memory(1200_Mi, 1200_Mi).resources;

  SECTION("when the updater answered it first") {
    web.pods[0].record.raises["app"] = {.last_kill = web.now, .last_hit = 1000_Mi};
    web.resize(raised);
  }
  SECTION("on later passes") {
    web.pass();
    web.resize(raised);
    CHECK_FALSE(web.observe());
  }
  SECTION("after a restart") {
    web.pass();
    web.resize(raised);
    web.restart();
    CHECK_FALSE(web.observe());
  }
  SECTION("after the pod was out of sight") {
    web.pass();
    web.resize(raised);
    web.history.keep_only({});
    CHECK_FALSE(web.observe());
  }
  web.pass();
  CHECK(web.memory() == 1200_Mi);
  CHECK(web.advice.evidence.at("app").last_kill == web.now);
}

TEST_CASE("a kill is evidence enough without any sample") {
  Watched web(Algorithm::adaptive, container("app").memory(50_Mi, 50_Mi));
  web.kill(0, 2s);
  web.pass();
  CHECK(web.app().lower_bound.memory == 150_Mi);
  CHECK(web.memory() < 180_Mi);
}

TEST_CASE("each killed run of a job raises the next, up to maxAllowed") {
  Watched job(Algorithm::steady);
  job.vpa.policies = {policy().at_most(450_Mi)};
  Bytes size = 100_Mi;
  for (int run = 0; run < 5; ++run) {
    job.now += 1min;
    Pod failed = pod(container("app").memory(size, size)).named(std::to_string(run)).running(job.now);
    failed.phase = Phase::failed;
    failed.containers[0].status.terminated = {.oom_killed = true, .started = job.now, .finished = job.now};
    job.pods = {failed};
    CHECK(notes(job.pass(), Reason::killed_at_max_allowed) == (size == 450_Mi));
    CHECK(job.memory() >= std::min(size + 100_Mi, 450_Mi));
    size = job.memory();
  }
  CHECK(size == 450_Mi);
}

TEST_CASE("kills at maxAllowed do not compound, and are reported") {
  Watched web(Algorithm::steady, container("app").memory(4_Gi, 4_Gi));
  web.settings.oom_bump_ratio = 2;
  web.vpa.policies = {policy().at_most(4_Gi)};
  web.run(2 * day, constant(10_m, 3_Gi), 1h);
  for (int kills = 0; kills < 10; ++kills) {
    web.kill();
    web.run(1h, constant(10_m, 4_Gi));
  }
  CHECK(web.memory() == 4_Gi);
  CHECK(web.app().uncapped_target.memory == 8_Gi);
  CHECK(notes(web.advice, Reason::killed_at_max_allowed));
  web.vpa.policies = {policy().at_most(6_Gi)};
  CHECK_FALSE(notes(web.pass(), Reason::killed_at_max_allowed));
}

TEST_CASE("an eviction for memory raises the target") {
  Watched web(any_algorithm());
  web.run(1h, constant(10_m, 100_Mi));
  web.history.add_eviction(web.vpa, "app", 1000_Mi, web.now);
  const std::vector<Checkpoint> once = web.history.save();
  web.history.add_eviction(web.vpa, "app", 1000_Mi, web.now);
  CHECK(web.history.save() == once);
  web.pass();
  CHECK(web.memory() >= 1200_Mi);
}

TEST_CASE("unknown usage keeps the size in use, and says so") {
  Watched web(any_algorithm(), container("app").cpu(2_cores).memory(4_Gi));
  CHECK(notes(web.pass(), Reason::usage_stale));
  CHECK(web.advice.recommendation.empty());

  SECTION("for one resource alone") {
    web.run(3 * day, constant(100_m, none), 1h);
    CHECK(web.cpu() < 150_m);
    CHECK(web.memory() == 4_Gi);
    CHECK(web.app().lower_bound.memory == 0_B);
  }
  SECTION("under a target that was published before") {
    web.vpa.recommendation["app"].uncapped_target = {1_cores, 5_Gi};
    CHECK(web.pass().recommendation.at("app").target == Amounts{2_cores, 5_Gi});
  }
  SECTION("but not while the first sample may be on its way") {
    web.pods[0].containers[0].status.running_since = web.now - 1min;
    CHECK(web.pass().notes.empty());
  }
}

TEST_CASE("nothing shrinks while usage is stale") {
  Watched web(any_algorithm());
  web.run(3h, constant(1_cores, 1_Gi));
  CHECK_FALSE(notes(web.advice, Reason::usage_stale));
  web.vpa.recommendation["app"].uncapped_target = {3_cores, 3_Gi};
  web.now += 30 * day;
  CHECK(web.history.expire(web.vpa, web.now).empty());
  web.pass();
  CHECK(web.app().target == Amounts{3_cores, 3_Gi});
  CHECK_FALSE(web.advice.following);
  REQUIRE(notes(web.advice, Reason::usage_stale));
  CHECK(web.advice.notes[0].detail == "no usage since 2026-03-02T15:00:00Z");
}

TEST_CASE("samples that are repeated, negative, from far ahead or of a stranger change nothing") {
  Watched web(Algorithm::adaptive);
  web.run(1h, constant(100_m, 100_Mi));
  if (GENERATE(false, true)) {
    web.restart();
    web.observe();
  }
  const std::vector<Checkpoint> before = web.history.save();
  web.history.add_sample(web.vpa, web.pods[0], "app", {.at = web.now, .used = {1_cores, 1_Gi}});
  web.history.add_sample(web.vpa, web.pods[0], "app", {.at = web.now + 1s, .used = {Millicores(-1), Bytes(-1)}});
  web.history.add_sample(web.vpa, web.pods[0], "app", {.at = web.now + 400 * day, .used = {1_cores, 1_Gi}});
  web.history.add_sample(web.vpa, pod(container("app")), "app", {.at = web.now + 1s, .used = {1_cores, 1_Gi}});
  CHECK(web.history.save() == before);
}

TEST_CASE("a change of RuntimeClass starts a new history") {
  Watched web(any_algorithm());
  web.run(3 * day, constant(2_cores, 2_Gi), 1h);
  web.pods.push_back(pod(container("app").cpu(10_m).memory(16_Mi)).named("sandboxed").running(web.now));
  web.pods[1].runtime_class = "kata";
  const Usage usage = [](std::size_t pod, Duration) {
    return UsageSample{.used = pod == 0 ? Amounts{2_cores, 2_Gi} : Amounts{100_m, 100_Mi}};
  };
  web.run(1h, usage);
  web.restart();
  web.run(1h, usage);
  CHECK(web.cpu() < 150_m);
  CHECK(web.memory() < 150_Mi);

  SECTION("and so does a rollback to the pods that are left") {
    web.pods.pop_back();
    web.run(1h, usage);
    CHECK(web.memory() > 2_Gi);
  }
}

TEST_CASE("a removed container is no longer advised, and later forgotten") {
  Watched web(any_algorithm());
  web.pods = {pod({container("app"), container("old")}).running()};
  web.run(1h, constant(100_m, 100_Mi));
  web.restart();
  web.pods = {pod(container("app")).named("new").running(web.now)};
  web.run(2h, constant(100_m, 100_Mi));
  CHECK(web.advice.recommendation.size() == 1);
  CHECK(web.history.expire(web.vpa, web.now).empty());

  const Recommendation before = web.advice.recommendation;
  web.pods.clear();
  web.now += 9 * day;
  CHECK(web.pass().recommendation == before);
  CHECK(web.history.expire(web.vpa, web.now) == std::vector<std::string>{"old"});
}

TEST_CASE("saving and loading keeps the target, with today's peak and kill") {
  Watched web(any_algorithm(), container("app").memory(3_Gi, 3_Gi));
  web.run(3 * day, constant(1_cores, 1_Gi), 1h);
  web.run(10min, constant(1_cores, 2_Gi));
  if (GENERATE(false, true)) {
    web.kill();
  }
  web.observe();
  web.vpa.recommendation.clear();
  const Advice before = web.publish();
  web.restart();
  web.pods.clear();
  CHECK(web.pass().recommendation.at("app").target == before.recommendation.at("app").target);
  CHECK(web.advice.following == before.following);
  CHECK(web.memory() > 2_Gi);
}

TEST_CASE("an empty or implausible histogram means unknown") {
  Watched web(Algorithm::classic, container("app").memory(1_Gi));
  web.run(1h, constant(100_m, 1_Mi));
  Checkpoint broken = as_upstream_wrote(web.history.save()[0]);
  HistogramCheckpoint& histogram = broken.classic.memory;
  SECTION("no weights") { histogram.weights.clear(); }
  SECTION("no total") { histogram.total_weight = 0; }
  SECTION("a vast total") { histogram.total_weight = 1e300; }
  SECTION("no reference") { histogram.reference.reset(); }
  SECTION("a reference far ahead") { histogram.reference = web.now + 400 * day; }
  web.start_from(broken);
  web.pass();
  CHECK(web.memory() == 1_Gi);
  web.run(10min, constant(100_m, 1_Gi));
  CHECK(web.memory() == 1238659775_B);
}

TEST_CASE("a checkpoint is worth writing after a kill, or now and then while samples come") {
  Watched web(Algorithm::adaptive, container("app").memory(1_Gi, 1_Gi));
  web.run(2h, constant(100_m, 100_Mi));
  web.history.saved(web.history.worth_saving(web.now).at(0), web.now);
  CHECK(web.history.worth_saving(web.now + day).empty());
  web.run(9min, constant(100_m, 100_Mi), 1min);
  CHECK(web.history.worth_saving(web.now).empty());
  CHECK(web.history.worth_saving(web.now + 1min).size() == 1);
  web.kill();
  web.observe();
  CHECK(web.history.worth_saving(web.now).size() == 1);
}

TEST_CASE("the algorithm in force") {
  using Source = AlgorithmChoice::Source;
  Watched web(Algorithm::classic);
  web.settings.algorithm.reset();
  web.run(3 * day, constant(1_cores, 1_Gi), 1h);
  web.restart();
  CHECK(web.history.algorithm(web.vpa) == AlgorithmChoice{Algorithm::adaptive, Source::by_default});

  Source source = Source::tuned_estimate;
  SECTION("a tuned flag") { web.settings.estimate.percentiles.memory.percentile = 0.99; }
  SECTION("a tuned policy") { web.vpa.policies = {ContainerPolicy{.container = "*", .memory_interval = 1h}}; }
  SECTION("upstream's checkpoint, also once snug has rewritten it") {
    web.start_from(as_upstream_wrote(web.history.save()[0]));
    web.restart();
    source = Source::inherited;
  }
  SECTION("snug's checkpoint that upstream has written since") {
    Checkpoint checkpoint = web.history.save()[0];
    checkpoint.classic.last_sample = web.now + day;
    web.now += day;
    web.start_from(checkpoint);
    source = Source::inherited;
  }
  CHECK(web.history.algorithm(web.vpa) == AlgorithmChoice{Algorithm::classic, source});
  web.settings.algorithm = Algorithm::steady;
  CHECK(web.history.algorithm(web.vpa) == AlgorithmChoice{Algorithm::steady, Source::flag});
  web.vpa.algorithm = Algorithm::adaptive;
  CHECK(web.history.algorithm(web.vpa) == AlgorithmChoice{Algorithm::adaptive, Source::annotation});
}

TEST_CASE("upstream's last memory target stands for a day, as its checkpoint lacks that day's peak") {
  Watched web(Algorithm::classic);
  web.run(3 * day, constant(1_cores, 1_Gi), 1h);
  web.start_from(as_upstream_wrote(web.history.save()[0]));
  web.vpa.recommendation["app"].uncapped_target.memory = 3_Gi;
  web.run(23h, constant(1_cores, 1_Gi), 1h);
  CHECK(web.memory() == 3_Gi);
  web.run(2h, constant(1_cores, 1_Gi), 1h);
  CHECK(web.memory() == 1238659775_B);
}

TEST_CASE("usage from before snug watched informs the first recommendation") {
  Watched web(any_algorithm());
  std::vector<UsageSeries> past(2);
  for (Duration age = 7 * day; age > 0h; age -= 1h) {
    past[age > 3 * day ? 0 : 1].push_back({.at = noon - age, .used = {1_cores, age == 30h ? 2_Gi : 1_Gi}});
  }
  const bool live_first = GENERATE(false, true);
  web.run(live_first ? 2h : 0h, constant(100_m, 100_Mi));
  web.history.add_past(web.vpa, "app", past);
  const std::vector<Checkpoint> once = web.history.save();
  web.history.add_past(web.vpa, "app", past);
  CHECK(web.history.save() == once);

  web.run(10min, constant(100_m, 100_Mi));
  CHECK(web.cpu() > 1_cores);
  CHECK(web.memory() > 2_Gi);
  CHECK(web.advice.evidence.at("app").first_sample == noon - 7 * day);
}

TEST_CASE("any usage gives a target between its bounds") {
  rc::prop("ordered", [] {
    Watched web(*rc::gen::element(Algorithm::classic, Algorithm::steady, Algorithm::adaptive),
                container("app").cpu(100_m).memory(1_Gi, 1_Gi));
    web.vpa.mode = *rc::gen::element(UpdateMode::recreate, UpdateMode::in_place);
    for (int step = *rc::gen::inRange(1, 30); step > 0; --step) {
      const auto amount = [] { return *rc::gen::arbitrary<std::int64_t>() >> *rc::gen::inRange(0, 60); };
      const Duration gap = std::chrono::seconds(*rc::gen::inRange(1, 200'000));
      if (*rc::gen::inRange(0, 10) == 9) {
        web.kill();
      }
      web.run(gap, constant(Millicores(amount()), Bytes(amount())), gap);
      if (web.advice.recommendation.empty()) {
        continue;
      }
      for_each_resource([&]<Unit U>(U zero) {
        const auto& sized = web.app();
        RC_ASSERT(std::ranges::is_sorted(std::array{std::optional(zero), sized.lower_bound.of<U>(),
                                                    sized.target.of<U>(), sized.upper_bound.of<U>()}));
      });
      const Advice once = web.advice;
      RC_ASSERT(web.pass().recommendation == once.recommendation);
    }
  });
}

}  // namespace snug::test
