#include "test/unit/model/fitting.h"

namespace snug::test {
namespace {

Template template_in(const Pod& live, const std::optional<PodTemplate>& owner,
                     const std::vector<LimitRangeItem>& ranges = {}) {
  return template_of(live, live.containers[0], owner ? &*owner : nullptr, ranges);
}

TEST_CASE("the template is the size with which the pod reached the webhook, whatever its owner says since") {
  const auto arrived = app.cpu(1_cores, 2_cores);
  const Template found = template_in(sized(arrived, app.cpu(100_m, 2_cores)), owner_of(app.cpu(3_cores, 3_cores)));
  CHECK(found.size == arrived.resources);
  CHECK(found.proven == arrived.resources);
  CHECK(found.known.cpu);
}

TEST_CASE("a limit that an earlier webhook raised stays the template's when the request grows") {
  const auto grown = sized(app.memory(1_Gi, 4_Gi), app.memory(3_Gi, 4_Gi));
  const PodTemplate owner = owner_of(app.memory(1_Gi, 2_Gi));
  CHECK(template_in(grown, owner).size == app.memory(1_Gi, 4_Gi).resources);
  CHECK(resized(grown, after_a_week(600_Mi, 500_Mi), {.owner = owner}) == gives(app.memory(600_Mi, 4_Gi)));
}

TEST_CASE("any other pod's template is its owner's, with LimitRange defaults") {
  const LimitRangeItem range{.defaults = app.cpu(100_m, 500_m).memory(128_Mi, 256_Mi).resources};
  const auto cut_by_upstream = pod(app.cpu(20_m, 100_m).memory(300_Mi, 300_Mi));
  CHECK(template_in(cut_by_upstream, owner_of(app.memory(none, 1_Gi)), {range}).size ==
        app.cpu(100_m, 500_m).memory(1_Gi, 1_Gi).resources);
}

TEST_CASE("a version 1 record may hold a size that upstream cut, so the owner counts") {
  auto upgraded = pod(app.memory(256_Mi, 512_Mi));
  upgraded.record.original["app"] = app.memory(512_Mi, 1_Gi).resources;
  CHECK(resized(upgraded, after_a_week(256_Mi, 200_Mi), {.owner = owner_of(app.memory(2_Gi, 4_Gi))}) ==
        gives(app.memory(256_Mi, 4_Gi)));

  const Template ownerless = template_in(upgraded, none);
  CHECK(ownerless.size == app.memory(512_Mi, 1_Gi).resources);
  CHECK_FALSE(ownerless.known.memory);
}

TEST_CASE("a limit that the owner lacks makes only that resource's template unknown") {
  const Template found =
      template_in(pod(app.cpu(100_m, 200_m).memory(1_Gi, 2_Gi)), owner_of(app.cpu(1_cores, 2_cores)));
  CHECK(found.known == PerResource<bool>{.cpu = true, .memory = false});
  CHECK(found.size == app.cpu(1_cores, 2_cores).memory(1_Gi, 2_Gi).resources);
}

TEST_CASE("the ratio is the original one, as far as the owner or the pod bears it out") {
  const Around around{.owner = owner_of(app.cpu(100_m, 200_m))};
  const Vpa wanted = proportional().with_target("app", 300_m);
  CHECK(resized(sized(app.cpu(100_m, 200_m), app.cpu(500_m, 500_m)), wanted, around) == gives(app.cpu(300_m, 600_m)));
  CHECK(resized(sized(app.cpu(1_m, 100_cores), app.cpu(500_m, 500_m)), wanted, around) == gives(app.cpu(300_m, 600_m)));
  CHECK(resized(sized(app.cpu(300_m, 1_cores), app.cpu(100_m, 333_m)), wanted, around) ==
        gives(app.cpu(300_m, 1_cores)));
}

TEST_CASE("a forged record raises a pod no further than its owner's size") {
  const auto forged = sized(app.cpu(50_cores, 100_cores), app.cpu(100_m, 200_m));
  const Around around{.hpas = {hpa_on(Resource::cpu)}, .owner = owner_of(app.cpu(1_cores, 2_cores))};
  CHECK(resized(forged, after_a_week(100_m, 100_m), around) == gives(app.cpu(1_cores, 2_cores)));
}

TEST_CASE("a record that no owner bears out raises a pod no further than maxAllowed") {
  auto forged = sized(app.cpu(50_cores, 100_cores), app.cpu(100_m, 200_m));
  forged.record.from_webhook = GENERATE(false, true);
  const auto bounded = after_a_week(100_m, 100_m).with_policy(policy().at_most(600_m));
  CHECK(resized(forged, bounded, {.hpas = {hpa_on(Resource::cpu)}}) == gives(app.cpu(600_m, 600_m)));
}

}  // namespace
}  // namespace snug::test
