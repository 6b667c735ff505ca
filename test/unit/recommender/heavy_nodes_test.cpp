#include "model/own_size.h"
#include "test/unit/dice.h"
#include "test/unit/recommender/watched.h"

namespace snug::test {
namespace {

const ContainerBuilder node_agent = container("app").cpu(100_m).memory(256_Mi, 2_Gi);

/// The first `heavy` pods use `much`, and the others 20m and 150Mi.
Usage heavy_on(std::size_t heavy, Amounts much = {20_m, 1_Gi}) {
  return [=](std::size_t pod, Duration) { return UsageSample{.used = pod < heavy ? much : Amounts{20_m, 150_Mi}}; };
}

const OwnSize& own_on(const Watched& agents, std::size_t pod) {
  return own_size_of(agents.vpa, agents.pods.at(pod), "app");
}

std::size_t heavy_count(const Watched& agents) { return own_sizes_of(agents.vpa, "app").size(); }

}  // namespace

TEST_CASE("heavy nodes get their own size, and the shared size fits the others") {
  const auto [nodes, heavy] = GENERATE(std::pair(20, 2), std::pair(20, 10), std::pair(2, 1));
  Watched agents(GENERATE(Algorithm::steady, Algorithm::adaptive), node_agent, nodes);
  agents.as_daemon_set();
  for (const Duration span : {Duration(10min), 3 * day}) {
    agents.run(span, heavy_on(heavy), std::min<Duration>(span, 1h));
    CHECK(heavy_count(agents) == static_cast<std::size_t>(heavy));
    CHECK(own_on(agents, 0) == OwnSize{.target = {none, 1172_Mi}, .memory_peak = 1076_Mi});
    CHECK(agents.observed().peak.memory == 160_Mi);
    CHECK(agents.memory() < (span < day ? 260_Mi : 170_Mi));
  }
}

TEST_CASE("a node is heavy from a fifth more than the median pod, and 16Mi more") {
  const auto [usual, busiest, heavy] = GENERATE(std::tuple(500_Mi, 600_Mi, false), std::tuple(500_Mi, 601_Mi, true),
                                                std::tuple(10_Mi, 26_Mi, false), std::tuple(10_Mi, 27_Mi, true));
  const std::array used{busiest, usual, usual};
  Watched agents(Algorithm::adaptive, node_agent, 3);
  agents.as_daemon_set();
  agents.run(1h, [&](std::size_t pod, Duration) { return UsageSample{.used = {20_m, used.at(pod)}}; });
  CHECK(heavy_count(agents) == (heavy ? 1 : 0));
  CHECK((agents.observed().peak.memory < busiest) == heavy);
}

TEST_CASE("the pods of other workloads share one size") {
  Watched db(Algorithm::adaptive, node_agent, 3);
  db.as_daemon_set();
  db.situation.daemon_set = false;
  db.run(1h, heavy_on(1));
  CHECK(heavy_count(db) == 0);
  CHECK(db.memory() > 1_Gi);
}

TEST_CASE("under classic a DaemonSet has upstream's numbers, and no node has a target") {
  Watched agents(Algorithm::classic, node_agent, 10);
  Watched plain(Algorithm::classic, node_agent, 10);
  agents.as_daemon_set();
  for (Watched* each : {&agents, &plain}) {
    each->run(day, heavy_on(3, {2_cores, 1_Gi}));
  }
  CHECK(agents.app() == plain.app());
  CHECK(own_on(agents, 0) == OwnSize{.memory_peak = 1076_Mi});
}

TEST_CASE("sustained CPU makes a node heavy, and a start-up or a spike does not") {
  Watched agents(Algorithm::adaptive, node_agent, 4);
  agents.as_daemon_set();
  agents.pods[2].containers.front().status.running_since = noon;
  agents.run(
      2 * day,
      [](std::size_t pod, Duration age) {
        const bool busy = pod == 0 || (pod == 1 && age == 5h) || (pod == 2 && age < 5min);
        return UsageSample{.used = {busy ? 600_m : 20_m, 150_Mi}};
      },
      2min);
  CHECK(heavy_count(agents) == 1);
  CHECK(own_on(agents, 0) == OwnSize{.target = {690_m, none}});
  CHECK(agents.following() < 50_m);
  CHECK(agents.cpu() < 250_m);
}

TEST_CASE("a heavy pod that reports first, or is left alone for a moment, does not set the shared size") {
  Watched agents(Algorithm::adaptive, node_agent, 2 + GENERATE(0, 8));
  agents.as_daemon_set();
  if (agents.pods.size() > 2) {
    agents.run(
        1min,
        [](std::size_t pod, Duration) { return UsageSample{.used = {none, pod == 0 ? std::optional(1_Gi) : none}}; },
        1min);
  }
  agents.run(20min, heavy_on(1));
  agents.pods.resize(1);
  agents.run(20min, heavy_on(1));
  CHECK(heavy_count(agents) == 1);
  CHECK(agents.observed().peak.memory == 160_Mi);
}

TEST_CASE("a node keeps its size for its next pod and over a restart, and is forgotten an hour after it goes") {
  Watched agents(Algorithm::adaptive, node_agent, 20);
  agents.as_daemon_set();
  agents.run(2 * day, heavy_on(2), 1h);
  const OwnSize before = own_on(agents, 0);
  const Pod gone = agents.pods[1];
  agents.pods[0].uid += "-next";
  agents.pods.erase(agents.pods.begin() + 1);
  agents.restart();
  agents.run(1h, heavy_on(0));
  CHECK(own_size_of(agents.vpa, gone, "app") == before);
  agents.run(1h, heavy_on(0));
  CHECK(own_size_of(agents.vpa, gone, "app") == OwnSize{});
  CHECK(own_on(agents, 0) == before);

  agents.run(10 * day, heavy_on(0), 1h);
  CHECK(heavy_count(agents) == 0);
  CHECK(agents.memory() < 170_Mi);
}

TEST_CASE("when most nodes have become heavy, they are the ordinary ones") {
  Watched agents(Algorithm::adaptive, node_agent, 20);
  agents.as_daemon_set();
  agents.run(1h, heavy_on(2));
  agents.run(10min, heavy_on(11));
  CHECK(heavy_count(agents) == 0);
  CHECK(agents.memory() > 1_Gi);
}

TEST_CASE("past 100 heavy nodes, the largest keep their size and the shared size rises") {
  Watched agents(Algorithm::adaptive, node_agent, 300);
  agents.as_daemon_set();
  const bool by_cpu = GENERATE(false, true);
  const auto use = [&](std::size_t pod, Duration) {
    const auto steps = static_cast<std::int64_t>(pod < 120 ? 200 - pod : 0);
    return UsageSample{.used = {20_m + 10_m * (by_cpu ? steps : 0), 150_Mi + 10_Mi * (by_cpu ? 0 : steps)}};
  };
  // Until a node is known to be heavy, its CPU counts as shared. That takes days to fade.
  agents.run(2h, use);
  agents.run(3 * day, use, 1h);
  CHECK(heavy_count(agents) == 100);
  CHECK(own_on(agents, 99) != OwnSize{});
  if (by_cpu) {
    CHECK(agents.cpu() == 1122_m);
    CHECK(agents.following() == 1122_m);
  } else {
    CHECK(agents.observed().peak.memory == scaled(1150_Mi, 1.01));
  }
}

TEST_CASE("while memory has no samples, one node's raise does not become the shared target") {
  Watched agents(Algorithm::adaptive, container("app").memory(250_Mi, 250_Mi), 20);
  agents.as_daemon_set();
  agents.run(1h, [](std::size_t, Duration) { return UsageSample{.used = {.cpu = 20_m}}; });
  agents.kill();
  agents.pass();
  agents.resize(container("app").memory(350_Mi, 350_Mi).resources);
  agents.pass();
  CHECK(own_on(agents, 0).target.memory == 350_Mi);
  CHECK(agents.memory() == 250_Mi);
}

TEST_CASE("a kill in a DaemonSet calls for a limit on that node alone, within the daily cap") {
  Watched agents(Algorithm::adaptive, container("app").memory(250_Mi, 250_Mi), 20);
  agents.as_daemon_set();
  agents.run(2 * day, heavy_on(0), 1h);
  const Bytes shared = agents.memory();
  for (const Bytes next : {350_Mi, 450_Mi, 550_Mi, 660_Mi, 792_Mi}) {
    agents.kill();
    agents.pass();
    CHECK(own_on(agents, 0).kill_limit == next);
    CHECK(own_on(agents, 0).target.memory == next);
    agents.resize(container("app").memory(next, next).resources);
  }
  agents.resize(container("app").memory(1200_Mi, 1200_Mi).resources);
  agents.pods[0].uid += "-next";
  agents.kill();
  agents.pass();
  CHECK(own_on(agents, 0).kill_limit == 1274_Mi);
  CHECK(own_on(agents, 0).target.memory == 1274_Mi);
  CHECK(std::pair(agents.memory(), agents.observed().kill_limit) == std::pair(shared, std::optional<Bytes>()));
}

TEST_CASE("an eviction for memory raises the size on that node") {
  Watched agents(Algorithm::adaptive, node_agent, 20);
  agents.as_daemon_set();
  agents.run(2 * day, heavy_on(0), 1h);
  agents.history.add_eviction(agents.vpa, "app", 1_Gi, agents.now, agents.pods[3].node);
  agents.pass();
  CHECK(own_on(agents, 3).target.memory > 1_Gi);
  CHECK(agents.memory() < 170_Mi);
}

TEST_CASE("the past of a heavy pod that is gone goes to the heavy nodes, or else to all") {
  Watched agents(Algorithm::adaptive, node_agent, 5);
  agents.as_daemon_set();
  agents.observe();
  const Bytes lately = GENERATE(1_Gi, 150_Mi);
  std::vector<UsageSeries> past(6);
  std::vector<std::string> nodes(6);
  for (std::size_t pod = 0; pod < 6; ++pod) {
    nodes[pod] = pod < 5 ? agents.pods[pod].node : "";
    for (int hour = pod == 0 ? 24 : 48; hour > (pod == 5 ? 24 : 0); --hour) {
      past[pod].push_back({noon - hour * 1h, {20_m, pod == 5 ? 2_Gi : pod == 0 ? lately : 150_Mi}});
    }
  }
  agents.history.add_past(agents.vpa, "app", past, nodes);
  agents.pass();
  CHECK(heavy_count(agents) == (lately == 1_Gi ? 1 : 0));
  CHECK(observed_for(agents.vpa, agents.pods[0], "app").peak.memory > 2_Gi);
  CHECK((agents.memory() < 250_Mi) == (lately == 1_Gi));
}

TEST_CASE("whatever the nodes do, each pod's target and peak cover all that was used on its node") {
  simulation::Dice dice(GENERATE(range(1, 13)));
  const int nodes = dice.one_of({1, 2, 5, 20, 260});
  Watched agents(Algorithm::adaptive, node_agent, nodes);
  agents.as_daemon_set();
  std::vector<Bytes> level(nodes, 150_Mi);
  std::vector<Bytes> seen(nodes);
  const int restless = dice.one_of({1, 5, 30});
  for (int round = 0; round < 40; ++round) {
    const auto usage = [&](std::size_t pod, Duration) {
      level[pod] = dice.percent(restless) ? 1_Mi * dice.between(20, dice.one_of({200, 3000})) : level[pod];
      seen[pod] = std::max(seen[pod], level[pod]);
      return UsageSample{.used = {20_m, level[pod]}};
    };
    const Duration step = dice.one_of<Duration>({1min, 20min, 3h});
    agents.run(step, usage, step);
    if (dice.percent(15)) {
      agents.restart();
      agents.pass();
    }
    REQUIRE(heavy_count(agents) <= 100);
    for (int pod = 0; pod < nodes; ++pod) {
      REQUIRE(target_for(agents.vpa, agents.pods[pod], "app").memory >= seen[pod]);
      REQUIRE(observed_for(agents.vpa, agents.pods[pod], "app").peak.memory >= seen[pod]);
    }
    agents.pods[dice.between(0, nodes - 1)].uid += "-next";
  }
}

}  // namespace snug::test
