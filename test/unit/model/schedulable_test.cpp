#include "test/unit/model/fitting.h"

namespace snug::test {
namespace {

TEST_CASE("a limit above every node draws a warning") {
  CHECK(created(pod(app.cpu(20_m, 1_cores)), proportional().with_target("app", 1_cores),
                {.nodes = {.largest = {{8_cores, 8_Gi}}}}) ==
        gives(app.cpu(1_cores, 50_cores), {Reason::limit_exceeds_nodes}));
}

TEST_CASE("the whole pod must fit the largest node, or a declared one") {
  auto sandboxed = pod({container("proxy").native_sidecar().memory(1_Gi), app.memory(1_Gi)});
  sandboxed.overhead.memory = 2_Gi;
  const auto wanted = proportional().with_target("app", 70_Gi);
  Around around{.nodes = {.largest = {{64_cores, 16_Gi}, {8_cores, 64_Gi}}}};
  CHECK(created(sandboxed, wanted, around) == gives(app.memory(61_Gi), {Reason::node_size}));

  around.declared_nodes = {{32_cores, 128_Gi}};
  CHECK(created(sandboxed, wanted, around) == gives(app.memory(70_Gi)));
}

TEST_CASE("containers stay inside pod-level resources") {
  auto bounded = pod(app.cpu(100_m, 400_m));
  bounded.pod_resources = app.cpu(500_m, 1_cores).resources;
  CHECK(created(bounded, proportional().with_target("app", 2_cores)) ==
        gives(app.cpu(500_m, 1_cores), {Reason::pod_resources}));
}

}  // namespace
}  // namespace snug::test
