#include "model/resize_cost.h"

#include "test/unit/model/fitting.h"

namespace snug::test {
namespace {

TEST_CASE("a change is free unless the policy or experience says that it restarts") {
  const auto live = pod(app.cpu(1_cores).restarts_on(Resource::memory)).running();
  const auto is_free = [&](Resource resource, const Vpa& autoscaler) {
    return changes_freely(live, live.containers[0], resource, autoscaler, {});
  };
  CHECK(is_free(Resource::cpu, vpa()));
  CHECK_FALSE(is_free(Resource::memory, vpa()));
  CHECK_FALSE(is_free(Resource::cpu, vpa(UpdateMode::recreate)));
  CHECK_FALSE(is_free(Resource::cpu, vpa().with([](Vpa& v) { v.record.verdicts["app"].cpu = Verdict::restarts; })));
  const auto claiming = live.with([](Pod& p) { p.containers[0].has_claims = true; });
  CHECK_FALSE(changes_freely(claiming, claiming.containers[0], Resource::cpu, vpa(), {}));
}

TEST_CASE("what cannot be resized in place has its reason") {
  const auto live = pod(app.cpu(1_cores)).running();
  const Node windows{.windows = true};
  const auto bounded = live.with([](Pod& p) { p.pod_resources.requests.cpu = 2_cores; });
  const auto old_kubelet = live.with([](Pod& p) { p.containers[0].status.in_force.reset(); });
  CHECK_FALSE(cannot_resize(live, nullptr, {.kubernetes_minor = 33}));
  CHECK_FALSE(cannot_resize(bounded, nullptr, {.kubernetes_minor = 36}));
  CHECK(cannot_resize(live, nullptr, {.in_place = false}).value().reason == Reason::in_place_disabled);
  CHECK(cannot_resize(live, nullptr, {.kubernetes_minor = 32}).value().reason == Reason::resize_unsupported);
  CHECK(cannot_resize(bounded, nullptr, {.kubernetes_minor = 35}).value().reason == Reason::resize_unsupported);
  CHECK(cannot_resize(live, &windows, {}).value().reason == Reason::resize_unsupported);
  CHECK(cannot_resize(old_kubelet, nullptr, {}).value().reason == Reason::resize_unsupported);
  CHECK(cannot_resize(live.with([](Pod& p) { p.has_hugepages = true; }), nullptr, {}).value().reason ==
        Reason::resize_unsupported);
  CHECK(cannot_resize(pod(app).running(), nullptr, {}).value().reason == Reason::qos_class);
}

}  // namespace
}  // namespace snug::test
