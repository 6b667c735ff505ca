#include "cli/patch/new_template.h"
#include "cli/patch/rounding.h"
#include "model/new_pod.h"
#include "model/sizes.h"
#include "test/unit/builders.h"
#include "test/unit/dice.h"
#include "test/unit/model/scene.h"

namespace snug::test {
namespace {

patch::NewTemplate exported(const Pod& written, const Vpa& sizer, const Around& around = {}) {
  const Scene scene(written, sizer, around, noon);
  return patch::new_template(scene.terms(), scene.surroundings());
}

Pod patched(Pod written, const patch::NewTemplate& change) {
  for (Container& each : written.containers) {
    if (const patch::Edit* edit = find_in(change.edits, each.name)) {
      each.resources = edited(each.resources, *edit);
    }
  }
  return written;
}

/// As it is then written.
Resources in_git(const Container& written, const Vpa& sizer, const Around& around = {}) {
  return patched(pod(written), exported(pod(written), sizer, around)).containers.front().resources;
}

bool notes(const patch::NewTemplate& change, std::string_view words) {
  return std::ranges::any_of(change.notes,
                             [&](const std::string& each) { return each.find(words) != std::string::npos; });
}

VpaBuilder needing(Millicores cpu, Bytes memory) {
  return vpa().with_target("app", cpu, memory).with_a_week_of("app", cpu, memory);
}

const ContainerBuilder generous = container("app").cpu(1_cores, 2_cores).memory(2_Gi, 4_Gi);

TEST_CASE("values are rounded up to what a person would type") {
  using patch::rounded;
  CHECK(std::vector{rounded(11_m), rounded(296_m), rounded(470_m), rounded(1360_m), rounded(3800_m), rounded(25_m)} ==
        std::vector{11_m, 300_m, 500_m, 1400_m, 4_cores, 25_m});
  CHECK(std::vector{rounded(250_Mi), rounded(600_Mi), rounded(950_Mi), rounded(548861636_B), rounded(3533_Mi)} ==
        std::vector{256_Mi, 640_Mi, 1_Gi, 544_Mi, 3584_Mi});
  CHECK(rounded(7900_m, Rounding::down) == 7500_m);
}

TEST_CASE("a patch has the target as requests, and limits by their rule") {
  const VpaBuilder small = needing(296_m, 600_Mi);
  CHECK(in_git(generous, small) == generous.cpu(300_m, 2_cores).memory(640_Mi, 4_Gi).resources);
  CHECK(in_git(generous, small.with_limits(LimitRule::fit)) ==
        generous.cpu(300_m, 1100_m).memory(640_Mi, 1408_Mi).resources);
  CHECK(in_git(generous, small.with_limits(LimitRule::proportional)) ==
        generous.cpu(300_m, 600_m).memory(640_Mi, 1280_Mi).resources);
}

TEST_CASE("a patch has the target, not a request that follows use") {
  const VpaBuilder following = needing(296_m, 600_Mi).with([](Vpa& v) {
    v.mode = UpdateMode::in_place_or_recreate;
    v.following = {.cpu = {{"app", 50_m}}, .expires = noon + std::chrono::hours(1), .memory = {{"app", 300_Mi}}};
  });
  const Scene admission(pod(generous), following, {}, noon);
  REQUIRE(fit_new_pod(admission.terms(), admission.surroundings()).sizes.at("app").requests.memory == 300_Mi);
  CHECK(in_git(generous, following) == generous.cpu(300_m, 2_cores).memory(640_Mi, 4_Gi).resources);
}

TEST_CASE("a limit in a patch rises for the request and after a kill, and not for headroom") {
  CHECK(in_git(generous, needing(1500_m, 3800_Mi)) == generous.cpu(1500_m, 2_cores).memory(4_Gi, 4_Gi).resources);
  CHECK(in_git(generous, needing(1_cores, 12_Gi)) == generous.memory(12_Gi, 12_Gi).resources);
  const VpaBuilder killed = needing(1_cores, 2_Gi).observing("app", [](ContainerObserved& seen) {
    seen.kill_limit = 4916_Mi;
    seen.kill_limit_until = noon + std::chrono::hours(1);
  });
  CHECK(in_git(generous, killed) == generous.memory(2_Gi, 5_Gi).resources);
}

TEST_CASE("a patch keeps the QoS class") {
  const ContainerBuilder guaranteed = generous.cpu(1_cores, 1_cores).memory(2_Gi, 2_Gi);
  CHECK(in_git(guaranteed, needing(100_m, 2900_Mi)) == guaranteed.memory(3_Gi, 3_Gi).resources);
  CHECK(qos_of(pod(generous.with([](Container& c) { c.resources = in_git(generous, needing(3_cores, 5_Gi)); }))) ==
        Qos::burstable);
}

TEST_CASE("a patch says what it leaves out") {
  const VpaBuilder small = needing(100_m, 250_Mi);
  const auto young = exported(pod(generous), small.young("app"));
  CHECK((young.edits.empty() && notes(young, "app is left out: it is young")));

  const Around scaled{.hpas = {{.utilisation = {{"", {.cpu = true}}}}}};
  CHECK(in_git(generous, small, scaled) == generous.memory(256_Mi, 4_Gi).resources);
  CHECK(notes(exported(pod(generous), small, scaled), "app cpu is left out: an HPA"));

  const auto near = exported(pod(generous), needing(910_m, 2200_Mi));
  CHECK(
      (near.edits.empty() && notes(near, "app cpu request is left out") && notes(near, "app memory request is left")));

  const Pod meshed = pod({container("mesh").cpu(1_cores).native_sidecar(), generous});
  const VpaBuilder both = small.with_target("mesh", 50_m).with_a_week_of("mesh", 50_m);
  CHECK(notes(exported(meshed, both), "mesh is left out: it is a sidecar"));
  CHECK(exported(meshed, both.with_policy(policy("mesh"))).sizes.at("mesh").requests.cpu == 50_m);
}

TEST_CASE("a patch takes no size into Git that was in trouble") {
  const VpaBuilder troubled =
      needing(100_m, 250_Mi).with([](Vpa& v) { v.record.troubles["app"].requests.cpu = Time::max(); });
  CHECK(in_git(generous, troubled).requests.cpu == 1_cores);
  CHECK(notes(exported(pod(generous), troubled), "in trouble"));
}

TEST_CASE("a patch writes no default, unless its own change would move it") {
  const Around defaults{.limit_ranges = {{.defaults = generous.resources}}};
  CHECK(in_git(container("app"), needing(300_m, 2_Gi), defaults) == container("app").cpu(300_m).resources);
  const VpaBuilder lowered = needing(1_cores, 2_Gi).with_a_week_of("app", 1_cores, 1200_Mi).with_limits(LimitRule::fit);
  CHECK(in_git(container("app"), lowered, defaults) == container("app").memory(2_Gi, 2816_Mi).resources);
}

template <Unit U>
void draw_resource(simulation::Dice& dice, U unit, bool tied, Container& written, VpaBuilder& sizer,
                   PolicyBuilder& rules) {
  const auto amount = [&] { return unit * dice.between(20, dice.one_of({100, 600, 5000})); };
  const U request = amount();
  if (tied || dice.percent(85)) {
    written.resources.requests.of<U>() = request;
  }
  if (tied || dice.percent(70)) {
    written.resources.limits.of<U>() = tied ? request : scale_up(request, dice.one_of({100, 105, 200, 400}), 100);
  }
  const U target = dice.percent(40) ? scale_up(request, dice.between(85, 125), 100) : amount();
  sizer = sizer.with_target(written.name, target)
              .with_a_week_of(written.name, scale_up(target, dice.between(60, 110), 100));
  if (dice.percent(15)) {
    rules = dice.percent(50) ? rules.at_least(amount()) : rules.at_most(amount());
  }
}

TEST_CASE("a patched template keeps its class and its limits, is admitted, and gets no second patch") {
  int with_edits = 0;
  for (std::uint64_t seed = 0; seed < 1500; ++seed) {
    simulation::Dice dice(seed);
    VpaBuilder sizer = vpa();
    const auto rule = [&] { return dice.one_of({LimitRule::keep, LimitRule::fit, LimitRule::proportional}); };
    sizer.limits = {dice.percent(20) ? LimitRule::remove : rule(), rule()};
    const bool tied = dice.percent(25);
    std::vector<Container> containers;
    for (int count = dice.between(1, 2); count > 0; --count) {
      Container& each = containers.emplace_back(container("c" + std::to_string(count)));
      PolicyBuilder rules = dice.percent(10) ? policy(each.name).only_requests() : policy(each.name);
      draw_resource(dice, 1_m, tied, each, sizer, rules);
      draw_resource(dice, 1_Mi, tied, each, sizer, rules);
      sizer = sizer.with_policy(rules);
    }
    Around around;
    if (dice.percent(30)) {
      around.limit_ranges = {{.min = {20_m, 20_Mi},
                              .max = {20_cores, 20_Gi},
                              .defaults = {{100_m, 128_Mi}, {5_cores, 5_Gi}},
                              .max_ratio_milli = {.memory = dice.one_of({40'000, 300'000})}}};
    }
    const Pod before = pod(containers);
    const patch::NewTemplate change = exported(before, sizer, around);
    const Pod after = patched(before, change);
    const Pod was = with_defaults(before, around.limit_ranges);
    const Pod is = with_defaults(after, around.limit_ranges);
    CAPTURE(seed, sizes_of(before), sizes_of(after), change.notes);
    with_edits += change.edits.empty() ? 0 : 1;

    REQUIRE(exported(after, sizer, around).edits.empty());
    REQUIRE(sizes_of(is) == change.sizes);
    REQUIRE((qos_of(is) == qos_of(was) || qos_of(was) == Qos::best_effort));
    const Scene scene(was, sizer, around, noon);
    REQUIRE((!scene.refusal_of(change.sizes) || scene.refusal_of(sizes_of(was))));
    for (const Container& each : was.containers) {
      const Resources& size = change.sizes.at(each.name);
      REQUIRE_FALSE(exceeds({.limits = size.requests}, {.limits = size.limits}));
      REQUIRE((sizer.limits.memory != LimitRule::keep || size.limits.memory >= each.resources.limits.memory));
    }
  }
  CHECK(with_edits > 1000);
}

}  // namespace
}  // namespace snug::test
