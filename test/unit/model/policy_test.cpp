#include "test/unit/model/fitting.h"

namespace snug::test {
namespace {

TEST_CASE("the policy bounds the request, and picks the resources") {
  const auto given = pod(app.cpu(100_m, 200_m).memory(128_Mi, 256_Mi));
  const auto wanted = proportional().with_target("app", 1_cores, 64_Mi);
  CHECK(created(given, wanted.with_policy(policy().at_most(500_m).at_least(100_Mi))) ==
        gives(app.cpu(500_m, 1_cores).memory(100_Mi, 200_Mi), {Reason::max_allowed, Reason::min_allowed}));
  CHECK(created(given, wanted.with_policy(policy().controls_only(Resource::cpu))) ==
        gives(app.cpu(1_cores, 2_cores).memory(128_Mi, 256_Mi)));
  CHECK(created(given, wanted.with_policy(policy().controls_only(Resource::memory).at_most(100_B))) ==
        gives(given.containers[0], {Reason::max_allowed}));
}

TEST_CASE("a request stays below a limit that may have had a fraction of a byte") {
  const Bytes limit = Quantity::parse("1.2Gi")->as<Bytes>();
  CHECK(created(pod(app.memory(1_Gi, limit)),
                proportional().with_target("app", 2_Gi).with_policy(policy().only_requests())) ==
        gives(app.memory(1288490188_B, limit), {Reason::requests_only}));
}

TEST_CASE("integer CPU stays whole, also after a cut") {
  const auto exclusive = pod(app.cpu(3_cores, 3_cores).memory(1_Gi, 1_Gi));
  const auto whole = proportional().with([](Vpa& v) { v.integer_cpu = {"app"}; });
  CHECK(resized(exclusive, whole.with_target("app", 3850_m)) == gives(app.cpu(4_cores, 4_cores).memory(1_Gi, 1_Gi)));
  CHECK(created(exclusive, whole.with_target("app", 9_cores), {.nodes = {.largest = {{7800_m, 8_Gi}}}}) ==
        gives(app.cpu(7_cores, 7_cores).memory(1_Gi, 1_Gi), {Reason::node_size}));
}

TEST_CASE("a new pod loses a limit of zero, which would allow it no request") {
  const auto zeros = app.cpu(0_m, 0_m).memory(100_Mi);
  const auto wanted = proportional().with_target("app", 200_m, 256_Mi);
  CHECK(created(pod(zeros), wanted) == gives(app.cpu(200_m).memory(256_Mi)));
  CHECK(resized(pod(zeros), wanted) == gives(zeros.memory(256_Mi), {Reason::resize_unsupported}));

  const Around defaulting{.limit_ranges = {{.defaults = {.limits = {.cpu = 300_m}}}}};
  CHECK(created(pod(zeros), wanted, defaulting) == gives(zeros.memory(256_Mi), {Reason::limit_range}));
}

TEST_CASE("a sidecar is sized only when a policy names it") {
  const auto proxy = container("proxy").cpu(100_m);
  const PodTemplate without_proxy{.containers = {{"app", {}}}};
  const auto wanted = proportional().with_target("proxy", 10_m).with_policy(policy("*"));
  const auto named = wanted.with_policy(policy("proxy"));

  CHECK(created(pod({proxy.native_sidecar(), app}), wanted) == gives(proxy));
  CHECK(created(pod({proxy.native_sidecar(), app}), named) == gives(proxy.cpu(10_m)));
  CHECK(created(pod({app, proxy}), wanted, {.owner = without_proxy}) == gives(proxy));
  CHECK(created(pod({app, proxy}), named, {.owner = without_proxy}) == gives(proxy.cpu(10_m)));

  CHECK(resized(pod({app, proxy.injected()}), wanted) == gives(proxy));
  CHECK(resized(pod({app, proxy.injected()}), named) == gives(proxy.cpu(10_m)));
  CHECK(Scene(pod({app, proxy.injected()}).from_webhook(), named, {}, noon).create() == gives(proxy));
}

}  // namespace
}  // namespace snug::test
