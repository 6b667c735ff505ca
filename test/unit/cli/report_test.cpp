#include <random>

#include "cli/output/text.h"
#include "cli/report/summary.h"
#include "test/unit/builders.h"

namespace snug::test {
namespace {

using namespace std::chrono_literals;
using Names = std::vector<std::string>;

/// Each workload is a StatefulSet in `shop`, and has a VPA if it is given a target.
struct Cluster : inspect::Snapshot {
  Cluster() { now = noon; }

  void add(const std::string& name, const std::vector<PodBuilder>& pods, std::optional<VpaBuilder> sizer = none) {
    const OwnerRef owner{"apps", "StatefulSet", name};
    for (std::size_t index = 0; index < pods.size(); ++index) {
      Pod each = pods[index].named(name + "-" + std::to_string(index));
      each.owner = owner;
      cache.pods.put(each.key, each);
    }
    if (sizer) {
      sizer->key.name = name;
      sizer->target_ref = owner;
      cache.vpas.put(sizer->key, *sizer);
    }
  }

  report::Report report(const report::Rules& rules = {}) const {
    return summarise(*this, report::subjects_of(*this, {}), rules);
  }

  Names order(const report::Rules& rules) const {
    Names names;
    for (const report::Entry& entry : report(rules).entries) {
      names.push_back(entry.workload.name);
    }
    return names;
  }
};

PodBuilder running(Millicores cpu, Bytes memory) {
  return pod(container("app").cpu(cpu).memory(memory, memory)).running();
}
VpaBuilder aiming_at(Millicores cpu, Bytes memory) { return vpa().with_target("app", cpu, memory); }

PodBuilder killed(Time at) {
  return running(1_cores, 1_Gi).with([&](Pod& p) {
    p.containers[0].status.last_termination = {.oom_killed = true, .finished = at};
  });
}

PodBuilder resized_from(const PodBuilder& before, const PodBuilder& after) {
  return after.with([&](Pod& p) { p.record.original = sizes_of(before); });
}

TEST_CASE("one pod's shortfall does not hide another's waste") {
  Cluster cluster;
  cluster.add("web", {running(3_cores, 1_Gi), resized_from(running(3_cores, 1_Gi), running(500_m, 1_Gi))},
              aiming_at(1_cores, 2_Gi));
  const report::Figures total = cluster.report().total;
  CHECK(total.waste == Totals{2_cores, 0_B});
  CHECK(total.shortfall == Totals{500_m, 2_Gi});
}

TEST_CASE("increases count against what is freed, and a resize counts once it is in force") {
  Cluster cluster;
  cluster.add("shrunk", {resized_from(running(2_cores, 1_Gi), running(500_m, 512_Mi))});
  cluster.add("grown", {resized_from(running(100_m, 1_Gi), running(300_m, 3_Gi))});
  cluster.add("waiting", {resized_from(running(4_cores, 1_Gi), running(4_cores, 1_Gi)).with([](Pod& p) {
                p.containers[0].resources.requests.cpu = 1_cores;
              })});
  const report::Figures total = cluster.report().total;
  CHECK(total.freed == Totals{1300_m, 512_Mi - 2_Gi});
  CHECK(report::Prices{.core = 10, .gib = 2}.of(total.freed) == Approx(13 - 3));
}

TEST_CASE("what snug would leave alone is no waste") {
  Cluster cluster;
  const PodBuilder large = running(2_cores, 2_Gi);
  const VpaBuilder small = aiming_at(1_cores, 1_Gi);
  cluster.add("sidecar", {pod(container("app").cpu(2_cores).memory(2_Gi).native_sidecar()).running()}, small);
  cluster.add("off", {large}, small.with_policy(policy().turned_off()));
  cluster.add("leaving", {large.with([](Pod& p) { p.deleting = true; })}, small);
  const report::Figures total = cluster.report().total;
  CHECK(total.requested == Totals{4_cores, 4_Gi});
  CHECK(total.waste == Totals{});
}

TEST_CASE("under an HPA the forecast leaves the request, and the waste shows with its cause") {
  Cluster cluster;
  cluster.add("web", {running(2_cores, 2_Gi)}, aiming_at(500_m, 1_Gi).with_a_day_of("app", 500_Mi));
  cluster.cache.hpas.put({"shop", "web"},
                         {.target_ref = {"apps", "StatefulSet", "web"}, .utilisation = {{"", {.cpu = true}}}});
  const report::Entry web = cluster.report().entries.at(0);
  CHECK(web.figures.forecast == Totals{2_cores, 1_Gi});
  CHECK(web.figures.waste == Totals{1500_m, 1_Gi});
  CHECK(web.kept == std::map<Reason, Totals>{{Reason::hpa_conflict, {.cpu = 1500_m}}});
}

TEST_CASE("growth that a quota rules out is short, though the forecast leaves it out") {
  Cluster cluster;
  cluster.add("web", {running(1_cores, 1_Gi)}, aiming_at(3_cores, 1_Gi));
  cluster.cache.quotas.put({"shop", "cpu"}, {.name = "cpu", .hard = {{.cpu = 2_cores}}, .used = {{.cpu = 1_cores}}});
  const report::Figures total = cluster.report().total;
  CHECK(total.forecast.cpu == 2_cores);
  CHECK(total.shortfall.cpu == 2_cores);
}

TEST_CASE("in mode Off a young container shows its estimate, but no fall is forecast and it is not ready") {
  Cluster cluster;
  const VpaBuilder off = aiming_at(1_cores, 1_Gi).with([](Vpa& v) { v.mode = UpdateMode::off; });
  cluster.add("old", {running(2_cores, 1_Gi)}, off.with_a_day_of("app", 500_Mi));
  cluster.add("young", {running(2_cores, 1_Gi)}, off.young("app", 500_Mi));
  const std::vector<report::Entry> entries = cluster.report({.order = report::Order::name}).entries;
  CHECK(entries.at(0).figures.forecast.cpu == 1_cores);
  CHECK(entries.at(0).is_ready());
  CHECK(entries.at(1).figures.forecast.cpu == 2_cores);
  CHECK(entries.at(1).figures.waste.cpu == 1_cores);
  CHECK(describe(entries.at(1).readiness.value()) == "no: its history is too short");
}

TEST_CASE("without a sample, a limit's fall is forecast from the published peak") {
  Cluster cluster;
  const PodBuilder large = running(1_cores, 8_Gi);
  cluster.add("web", {resized_from(large, large).with([](Pod& p) { p.record.from_webhook = true; })},
              aiming_at(1_cores, 600_Mi).with_a_week_of("app", 500_Mi).with_limits(LimitRule::fit));
  CHECK(cluster.report().entries.at(0).containers.at(0).forecast.limits.memory == 1100_Mi);
}

TEST_CASE("a pod frees nothing while it has no node") {
  Cluster cluster;
  const PodBuilder shrunk = resized_from(running(2_cores, 1_Gi), running(500_m, 1_Gi));
  cluster.add("web", {shrunk, shrunk.with([](Pod& p) { p.node.clear(); })}, aiming_at(500_m, 1_Gi));
  CHECK(cluster.report().total.freed == Totals{.cpu = 1500_m});
}

TEST_CASE("a young container has no waste yet, but its shortfall counts") {
  Cluster cluster;
  cluster.add("web", {running(2_cores, 1_Gi)}, aiming_at(1_cores, 2_Gi).young("app"));
  CHECK(cluster.report().total.waste == Totals{});
  CHECK(cluster.report().total.shortfall == Totals{0_m, 1_Gi});
}

TEST_CASE("what is freed counts from the owner's template where another autoscaler sized the pod") {
  Cluster cluster;
  const OwnerRef web{"apps", "StatefulSet", "web"};
  cluster.cache.owners.put(owner_key("shop", web),
                           {.self = web, .pod_template = PodTemplate{sizes_of(running(2_cores, 2_Gi))}});
  cluster.add("web", {running(500_m, 1_Gi)}, aiming_at(500_m, 1_Gi));
  CHECK(cluster.report().total.freed == Totals{1500_m, 1_Gi});
}

TEST_CASE("a pod that follows the load is measured against the following size") {
  Cluster cluster;
  cluster.add("web", {running(200_m, 1_Gi).with([](Pod& p) { p.record.followed = {"app"}; })},
              aiming_at(1_cores, 1_Gi).with([](Vpa& v) { v.following = {{{"app", 200_m}}, noon + 1h}; }));
  CHECK(cluster.report().total.shortfall == Totals{});
  CHECK(cluster.report().at_risk.empty());
}

TEST_CASE("waste ranks by money, or without prices by 4 GiB to a core") {
  Cluster cluster;
  cluster.add("cpu", {running(2_cores, 1_Gi)}, aiming_at(1_cores, 1_Gi));
  cluster.add("five", {running(1_cores, 6_Gi)}, aiming_at(1_cores, 1_Gi).with_a_day_of("app", 500_Mi));
  cluster.add("three", {running(1_cores, 4_Gi)}, aiming_at(1_cores, 1_Gi).with_a_day_of("app", 500_Mi));
  CHECK(cluster.order({}) == Names{"five", "cpu", "three"});
  CHECK(cluster.order({.prices = {.core = 30, .gib = 4}}) == Names{"cpu", "five", "three"});
}

TEST_CASE("risk ranks kills, then memory near its limit, then requests that are too low") {
  Cluster cluster;
  cluster.add("a-killed-long-ago", {killed(noon - 25h)});
  cluster.add("b-low", {running(1_cores, 1_Gi)}, aiming_at(2_cores, 1_Gi));
  for (const auto& [name, used] : {std::pair("c-89", 89_Mi), {"d-90", 90_Mi}, {"e-99", 99_Mi}}) {
    cluster.add(name, {running(1_cores, 100_Mi)});
    cluster.usage[{"shop", std::string(name) + "-0"}]["app"] = {.at = noon - 48h, .used = {.memory = used}};
  }
  cluster.add("f-killed", {killed(noon - 1h)});
  cluster.add("g-killed-twice", {killed(noon - 2h), killed(noon - 3h)});
  CHECK(cluster.order({.order = report::Order::risk}) ==
        Names{"g-killed-twice", "f-killed", "e-99", "d-90", "b-low", "a-killed-long-ago", "c-89"});
  CHECK(cluster.report().at_risk.size() == 5);
}

TEST_CASE("a memory peak counts as a risk for a day") {
  const auto share_after = [](Duration age) {
    Cluster cluster;
    cluster.add("web", {running(1_cores, 100_Mi)});
    cluster.past[owner_key("shop", {"apps", "StatefulSet", "web"})]["app"]["web-0"] = {
        {.at = noon - age, .used = {1_m, 95_Mi}},
        {.at = noon - 2h, .used = {1_m, 50_Mi}},
        {.at = noon, .used = {1_m, 40_Mi}}};
    return cluster.report().entries.at(0).risk.share_of_limit.memory;
  };
  CHECK(share_after(23h) == Approx(0.95).margin(0.01));
  CHECK(share_after(25h) == Approx(0.5).margin(0.01));
}

TEST_CASE("each pod counts once, and the groups add up to the total") {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): every run must be the same
  const auto cpu = [&] { return 1_m * static_cast<int>(1 + random() % 4000); };
  Cluster cluster;
  Millicores requested;
  for (int index = 0; index < 60; ++index) {
    const PodBuilder each = running(cpu(), 1_Gi).labelled("team", std::to_string(random() % 4));
    const std::string name = "w" + std::to_string(index);
    cluster.add(name, {each, each}, index % 3 > 0 ? std::optional(aiming_at(cpu(), 1_Gi)) : none);
    requested += total_requests(each).cpu * 2;
    if (index % 3 == 1) {
      cluster.cache.vpas.put({"shop", name + "-twin"}, aiming_at(cpu(), 1_Gi).with([&](Vpa& v) {
        v.key.name = name + "-twin";
        v.target_ref = {"apps", "StatefulSet", name};
      }));
    }
  }
  const report::Report report = cluster.report({.label = "team"});
  report::Figures sum;
  for (const auto& [team, figures] : report.groups) {
    sum += figures;
  }
  CHECK(report.groups.size() == 4);
  CHECK(std::tuple(sum.workloads, sum.sized, sum.pods) == std::tuple(60, 40, 120));
  CHECK(sum.requested.cpu == requested);
  CHECK(sum.waste == report.total.waste);
  CHECK(sum.requested.cpu - sum.waste.cpu + sum.shortfall.cpu == sum.target.cpu);
}

TEST_CASE("amounts and ages read as people write them") {
  using output::readable;
  CHECK(Names{readable(0_m), readable(250_m), readable(1500_m), readable(99'990_m), readable(0_m - 1234_cores)} ==
        Names{"0", "250m", "1.5", "100", "-1234"});
  CHECK(Names{readable(0_B), readable(1000_Mi), readable(1_Gi - 1_B), readable(0_B - 2304_Mi),
              readable(Bytes::max())} == Names{"0", "1000Mi", "1Gi", "-2.25Gi", "8Ei"});
  CHECK(Names{readable(-1s), readable(90s), readable(59min), readable(25h + 5min), readable(72h)} ==
        Names{"0s", "90s", "59m", "25h5m", "3d"});
}

}  // namespace
}  // namespace snug::test
