#include "model/fit.h"

#include <set>

#include "test/unit/builders.h"

namespace snug::test {
namespace {

using namespace std::chrono_literals;
using Reasons = std::set<Reason>;

const ContainerBuilder app = container("app");

Fit created(const Pod& fresh, const Vpa& autoscaler, const Surroundings& around = {}) {
  return fit_new(fresh, targets_of(autoscaler), autoscaler, around, noon);
}

Fit resized(const PodBuilder& live, const Vpa& autoscaler, const Surroundings& around = {},
            std::optional<Bytes> used = 10_Mi) {
  PodMemory memory;
  for (const Container& each : live.containers) {
    if (used) {
      memory[each.name] = {.latest = *used, .peak = *used};
    }
  }
  return fit_running(live.running(), targets_of(autoscaler), autoscaler, around, memory, noon);
}

Reasons reasons(const Fit& fit) {
  Reasons all;
  for (const Cut& cut : fit.cuts) {
    all.insert(cut.reason);
  }
  return all;
}

/// Both the size of `expected` and the reasons for it.
void check(const Fit& fit, const Container& expected, const Reasons& why = {}) {
  CHECK(fit.sizes.at(expected.name) == expected.resources);
  CHECK(reasons(fit) == why);
}

TEST_CASE("limits keep their ratio, in whole units, and saturate") {
  check(created(pod(app.memory(768_Mi, 1_Gi)), vpa().with_target("app", 548861636_B)),
        app.memory(548861636_B, 731815514_B));
  check(created(pod(app.memory(512_Mi, 4_Gi)), vpa().with_target("app", 4066212754_B)),
        app.memory(4066212754_B, 32529702032_B));
  check(created(pod(app.memory(1_B, 1000_Gi)), vpa().with_target("app", 1_Gi)), app.memory(1_Gi, Bytes::max()));
  check(created(pod(app), vpa().with_target("app", 25_m, 1_Mi)), app.cpu(25_m).memory(16_Mi));
}

TEST_CASE("a request stays below a limit that may have had a fraction of a byte") {
  const Bytes limit = Quantity::parse("1.2Gi")->as<Bytes>();
  check(created(pod(app.memory(1_Gi, limit)), vpa().with_target("app", 2_Gi).with_policy(policy().only_requests())),
        app.memory(1288490188_B, limit), {Reason::requests_only});
}

TEST_CASE("a limit above every node draws a warning") {
  check(created(pod(app.cpu(20_m, 1_cores)), vpa().with_target("app", 1_cores),
                {.nodes = {.largest = {{8_cores, 8_Gi}}}}),
        app.cpu(1_cores, 50_cores), {Reason::limit_exceeds_nodes});
}

TEST_CASE("the ratio is the original one, as far as the template bears it out") {
  auto cut_before = pod(app.cpu(500_m, 500_m));
  cut_before.record.original["app"] = app.cpu(100_m, 200_m).resources;
  const PodTemplate pod_template{.containers = cut_before.record.original};
  const Vpa autoscaler = vpa().with_target("app", 300_m);
  check(resized(cut_before, autoscaler, {.pod_template = &pod_template}), app.cpu(300_m, 600_m));

  cut_before.record.original["app"] = app.cpu(1_m, 100_cores).resources;
  check(resized(cut_before, autoscaler, {.pod_template = &pod_template}), app.cpu(300_m, 600_m));
}

TEST_CASE("the policy bounds the request, and picks the resources") {
  const auto given = pod(app.cpu(100_m, 200_m).memory(128_Mi, 256_Mi));
  const auto wanted = vpa().with_target("app", 1_cores, 64_Mi);
  check(created(given, wanted.with_policy(policy().at_most(500_m).at_least(100_Mi))),
        app.cpu(500_m, 1_cores).memory(100_Mi, 200_Mi), {Reason::max_allowed, Reason::min_allowed});
  check(created(given, wanted.with_policy(policy().controls_only(Resource::cpu))),
        app.cpu(1_cores, 2_cores).memory(128_Mi, 256_Mi));
  check(created(given, wanted.with_policy(policy().controls_only(Resource::memory).at_most(100_B))),
        given.containers[0], {Reason::max_allowed});
}

TEST_CASE("integer CPU stays whole, also after a cut") {
  const auto exclusive = pod(app.cpu(3_cores, 3_cores).memory(1_Gi, 1_Gi));
  const auto whole = vpa().with([](Vpa& v) { v.integer_cpu = {"app"}; });
  check(resized(exclusive, whole.with_target("app", 3850_m)), app.cpu(4_cores, 4_cores).memory(1_Gi, 1_Gi));
  check(created(exclusive, whole.with_target("app", 9_cores), {.nodes = {.largest = {{7800_m, 8_Gi}}}}),
        app.cpu(7_cores, 7_cores).memory(1_Gi, 1_Gi), {Reason::node_size});
}

TEST_CASE("a sidecar is sized only when a policy names it") {
  const auto proxy = container("proxy").cpu(100_m);
  const PodTemplate without_proxy{.containers = {{"app", {}}}};
  const auto wanted = vpa().with_target("proxy", 10_m).with_policy(policy("*"));
  const auto named = wanted.with_policy(policy("proxy"));

  check(created(pod({proxy.native_sidecar(), app}), wanted), proxy);
  check(created(pod({proxy.native_sidecar(), app}), named), proxy.cpu(10_m));
  check(created(pod({app, proxy}), wanted, {.pod_template = &without_proxy}), proxy);
  check(created(pod({app, proxy}), named, {.pod_template = &without_proxy}), proxy.cpu(10_m));

  check(resized(pod({app, proxy.injected()}), wanted), proxy);
  check(resized(pod({app, proxy.injected()}), named), proxy.cpu(10_m));
  check(created(pod({app, proxy.injected()}), named), proxy);
}

TEST_CASE("what an HPA scales on keeps the running pods' value until the template changes it") {
  const auto wanted = vpa().with_target("app", 800_m, 300_Mi);
  auto sized_earlier = pod(app.cpu(500_m, 1_cores)).named("older").running();
  sized_earlier.record.original["app"] = app.cpu(1_cores, 2_cores).resources;
  const Surroundings around{.hpas = {{.utilisation = {{"", {.cpu = true}}}}}, .pods = {&sized_earlier}};

  check(resized(sized_earlier, wanted, around), app.cpu(500_m, 1_cores).memory(300_Mi), {Reason::hpa_conflict});
  check(created(pod(app.cpu(1_cores, 2_cores)), wanted, around), app.cpu(500_m, 1_cores).memory(300_Mi),
        {Reason::hpa_conflict});
  check(created(pod(app.cpu(3_cores)), wanted, around), app.cpu(3_cores).memory(300_Mi), {Reason::hpa_conflict});
}

TEST_CASE("a deleted HPA counts while it is remembered") {
  const auto remembered = [](Time until) {
    return vpa().with_target("app", 800_m).with([&](Vpa& v) { v.record.hpa_until["app"].cpu = until; });
  };
  check(resized(pod(app.cpu(1_cores)), remembered(noon + 1h)), app.cpu(1_cores), {Reason::hpa_conflict});
  check(resized(pod(app.cpu(1_cores)), remembered(noon - 1h)), app.cpu(800_m));
}

TEST_CASE("the limit gives way to a LimitRange and a quota before the request does") {
  const auto given = pod(app.memory(64_Mi, 1_Gi));
  const auto wanted = vpa().with_target("app", 768_Mi);
  Surroundings around{.limit_ranges = {{.max = {.memory = 2560_Mi}}}};
  check(created(given, wanted, around), app.memory(768_Mi, 2560_Mi), {Reason::limit_range});

  around.quotas = {{.name = "team", .hard = {.limits = {.memory = 2_Gi}}}};
  check(created(given, wanted, around), app.memory(768_Mi, 2_Gi), {Reason::limit_range, Reason::quota});
  check(created(given, vpa().with_target("app", 2200_Mi), around), app.memory(2_Gi, 2_Gi),
        {Reason::limit_range, Reason::quota});
}

TEST_CASE("a LimitRange outranks the policy") {
  const auto wanted = vpa().with_target("app", 50_m).with_policy(policy().at_most(50_m));
  check(created(pod(app.cpu(200_m)), wanted, {.limit_ranges = {{.min = {.cpu = 100_m}}}}), app.cpu(100_m),
        {Reason::limit_range});
}

TEST_CASE("a LimitRange's ratio lowers the limit, or holds the request up under a fixed limit") {
  const Surroundings around{.limit_ranges = {{.max_ratio_milli = {.cpu = 2000}}}};
  auto given = pod(app.cpu(200_m, 400_m));
  check(resized(given, vpa().with_target("app", 50_m).with_policy(policy().only_requests()), around),
        app.cpu(200_m, 400_m), {Reason::limit_range});
  given.record.original["app"] = app.cpu(100_m, 400_m).resources;
  check(resized(given, vpa().with_target("app", 50_m), around), app.cpu(50_m, 100_m), {Reason::limit_range});
}

TEST_CASE("containers share a pod LimitRange's bounds to the last unit") {
  const auto two = pod({app.memory(100_Mi, 100_Mi), container("worker").memory(100_Mi, 100_Mi)});
  const Surroundings around{
      .limit_ranges = {{.whole_pod = true, .min = {.memory = 150_Mi + 1_B}, .max = {.memory = 600_Mi + 1_B}}}};
  const auto total_at = [&](Bytes target) {
    const Fit fit = created(two, vpa().with_target("app", target).with_target("worker", target), around);
    return total_requests(with_sizes(two, fit.sizes)).memory;
  };
  CHECK(total_at(20_Mi) == 150_Mi + 1_B);
  CHECK(total_at(1_Gi) == 600_Mi + 1_B);
}

TEST_CASE("a quota is divided among the replicas and the surge, and never shrinks a pod") {
  const auto given = pod(app.cpu(100_m)).running();
  const auto other = given.named("other");
  Surroundings around{.quotas = {{.hard = {.requests = {.cpu = 2_cores}}, .used = {.requests = {.cpu = 700_m}}}},
                      .pods = {&given, &other},
                      .replicas = 2,
                      .surge = 1};
  const auto wanted = vpa().with_target("app", 1_cores);
  check(resized(given, wanted, around), app.cpu(500_m), {Reason::quota});

  around.quotas[0].used.requests.cpu = 3_cores;
  check(resized(given, wanted, around), app.cpu(100_m), {Reason::quota});
  CHECK(admission_refusal(given, around).value().reason == Reason::quota);

  around.quotas[0].scopes = *parse_selector("PriorityClass=batch");
  check(resized(given, wanted, around), app.cpu(1_cores));
  CHECK_FALSE(admission_refusal(given, around));
}

TEST_CASE("quota that one container gives up is free for another only once the resize has applied") {
  const auto worker = container("worker");
  const auto wanted = vpa().with_target("app", 700_m).with_target("worker", 100_m);
  Surroundings around{.quotas = {{.hard = {.requests = {.cpu = 800_m}}, .used = {.requests = {.cpu = 700_m}}}}};
  const Fit first = resized(pod({app.cpu(200_m), worker.cpu(500_m)}), wanted, around);
  check(first, app.cpu(300_m), {Reason::quota});
  check(first, worker.cpu(100_m), {Reason::quota});

  around.quotas[0].used.requests.cpu = 400_m;
  check(resized(pod({app.cpu(300_m), worker.cpu(100_m)}), wanted, around), app.cpu(700_m));
}

TEST_CASE("the whole pod must fit the largest node, or a declared one") {
  auto sandboxed = pod({container("proxy").native_sidecar().memory(1_Gi), app.memory(1_Gi)});
  sandboxed.overhead.memory = 2_Gi;
  const auto wanted = vpa().with_target("app", 70_Gi);
  Surroundings around{.nodes = {.largest = {{64_cores, 16_Gi}, {8_cores, 64_Gi}}, .free = {{8_cores, 10_Gi}}}};
  check(created(sandboxed, wanted, around), app.memory(61_Gi), {Reason::node_size});
  CHECK(has_room_for(sandboxed, around));
  CHECK_FALSE(has_room_for(pod(app.memory(61_Gi)), around));

  around.declared_nodes = {{32_cores, 128_Gi}};
  check(created(sandboxed, wanted, around), app.memory(70_Gi));
  CHECK(has_room_for(pod(app.memory(61_Gi)), around));
}

TEST_CASE("containers stay inside pod-level resources") {
  auto bounded = pod(app.cpu(100_m, 400_m));
  bounded.pod_resources = app.cpu(500_m, 1_cores).resources;
  check(created(bounded, vpa().with_target("app", 2_cores)), app.cpu(500_m, 1_cores), {Reason::pod_resources});
}

TEST_CASE("a running pod keeps its QoS class") {
  const auto wanted = vpa().with_target("app", 1_cores, 1_Gi);
  const auto requests_only = wanted.with_policy(policy().only_requests());
  check(resized(pod(app), wanted), app, {Reason::qos_class});
  check(resized(pod(app.cpu(100_m, 500_m).memory(128_Mi, 512_Mi)), requests_only),
        app.cpu(499_m, 500_m).memory(512_Mi, 512_Mi), {Reason::requests_only, Reason::qos_class});
  const auto guaranteed = app.cpu(2_cores, 2_cores).memory(2_Gi, 2_Gi);
  check(resized(pod(guaranteed), requests_only), guaranteed, {Reason::qos_class});
  check(resized(pod(guaranteed), wanted), app.cpu(1_cores, 1_cores).memory(1_Gi, 1_Gi));
}

TEST_CASE("a memory limit stays above usage, while CPU still grows") {
  const auto given = pod(app.cpu(100_m).memory(1_Gi, 2_Gi));
  const auto wanted = vpa().with_target("app", 500_m, 300_Mi);
  check(resized(given, wanted, {}, 850_Mi), app.cpu(500_m).memory(300_Mi, 1000_Mi), {Reason::memory_in_use});
  check(resized(given, wanted, {}, 2000_Mi), app.cpu(500_m).memory(300_Mi, 2_Gi), {Reason::memory_in_use});
  check(resized(given, wanted, {}, none), app.cpu(500_m).memory(300_Mi, 2_Gi), {Reason::usage_unknown});
}

TEST_CASE("a request that equalled its limit leaves it only where that covers usage and keeps the QoS class") {
  const auto burstable = app.cpu(100_m).memory(1_Gi, 1_Gi);
  const auto guaranteed = app.cpu(100_m, 100_m).memory(1_Gi, 1_Gi);
  const auto wanted = vpa().with_target("app", 900_Mi);
  check(resized(pod(burstable), wanted, {}, 850_Mi), burstable.memory(900_Mi, 1000_Mi), {Reason::memory_in_use});
  check(resized(pod(burstable), wanted, {}, 950_Mi), burstable, {Reason::memory_in_use});
  check(resized(pod(guaranteed), wanted, {}, 850_Mi), guaranteed.memory(1000_Mi, 1000_Mi), {Reason::memory_in_use});
}

TEST_CASE("no resize brings in a default limit that is too low") {
  const Surroundings around{.limit_ranges = {{.defaults = {.limits = {.memory = 512_Mi}}}}};
  const auto unlimited = app.cpu(100_m).memory(100_Mi);
  const auto wanted = vpa().with_target("app", 500_m);
  check(resized(pod(unlimited), wanted, around, 2_Gi), unlimited, {Reason::limit_range_defaults});
  check(resized(pod(unlimited), wanted, around, none), unlimited, {Reason::limit_range_defaults});
  check(resized(pod(unlimited), wanted, around, 100_Mi), unlimited.cpu(500_m));
}

TEST_CASE("a JVM's limit covers its heap, or stays where the heap is not visible") {
  const auto wanted = vpa().with_target("app", 1_Gi);
  const auto sized = app.memory(3_Gi, 4_Gi);
  check(resized(pod(sized.jvm(2_Gi)), wanted, {}, 900_Mi), app.memory(1_Gi, 2560_Mi), {Reason::runtime_memory});
  check(created(pod(sized.jvm(2_Gi)), wanted), app.memory(1_Gi, 2560_Mi), {Reason::runtime_memory});
  check(created(pod(sized.jvm()), wanted), app.memory(1_Gi, 4_Gi), {Reason::runtime_memory});
  const auto go = sized.with([](Container& c) { c.runtime.go_memory_limit = 2_Gi; });
  check(created(pod(go), wanted), app.memory(1_Gi, 2_Gi), {Reason::runtime_memory});
}

TEST_CASE("a probed container starts with the CPU that is known to boot it, where it can shrink for free") {
  const auto probed = app.cpu(50_m, 200_m).with([](Container& c) { c.has_liveness_probe = true; });
  check(created(pod(probed), vpa().with_target("app", 15_m)), probed, {Reason::startup_cpu});
  check(resized(pod(probed), vpa().with_target("app", 15_m)), app.cpu(15_m, 60_m));
  check(created(pod(probed.cpu(4_cores, 8_cores)), vpa().with_target("app", 15_m)), app.cpu(500_m, 1_cores),
        {Reason::startup_cpu});
  check(created(pod(probed), vpa(UpdateMode::recreate).with_target("app", 15_m)), app.cpu(15_m, 60_m));
}

TEST_CASE("a boost passes maxAllowed, but not its cap, a fixed limit or a LimitRange") {
  const auto given = pod(app.cpu(100_m, 200_m));
  const auto boosted = [&](StartupBoost boost, const ContainerPolicy& rules, std::optional<Millicores> most = none,
                           const Surroundings& around = {}) {
    const Vpa autoscaler = vpa().with_policy(rules).with([&](Vpa& v) { v.boost = boost; });
    return with_boost(given, sizes_of(given), autoscaler, around, most, noon).at("app");
  };
  CHECK(boosted({.factor = 3}, policy().at_most(100_m)) == app.cpu(300_m, 600_m).resources);
  CHECK(boosted({.extra = 50_m}, policy()) == app.cpu(150_m, 300_m).resources);
  CHECK(boosted({.factor = 3}, policy(), 250_m) == app.cpu(250_m, 500_m).resources);
  CHECK(boosted({.factor = 3}, policy().only_requests()) == app.cpu(199_m, 200_m).resources);
  CHECK(boosted({.factor = 3}, policy().turned_off()) == app.cpu(100_m, 200_m).resources);
  CHECK(boosted({.factor = 9}, policy(), none, {.limit_ranges = {{.max = {.cpu = 500_m}}}}) ==
        app.cpu(500_m, 500_m).resources);
}

}  // namespace
}  // namespace snug::test
