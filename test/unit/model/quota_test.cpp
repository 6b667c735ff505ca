#include "test/unit/model/fitting.h"

namespace snug::test {
namespace {

TEST_CASE("a quota is divided among the replicas and the surge, and never shrinks a pod") {
  const auto given = pod(app.cpu(100_m)).from_webhook().running();
  const auto other = given.named("other");
  Around around{.quotas = {{.hard = {.requests = {.cpu = 2_cores}}, .used = {.requests = {.cpu = 700_m}}}},
                .pods = {given, other},
                .replicas = 2,
                .surge = 1};
  const auto wanted = proportional().with_target("app", 1_cores);
  CHECK(resized(given, wanted, around) == gives(app.cpu(500_m), {Reason::quota}));

  around.quotas[0].used.requests.cpu = 3_cores;
  CHECK(resized(given, wanted, around) == gives(app.cpu(100_m), {Reason::quota}));
  CHECK(Scene(given, wanted, around, noon).refusal_of(sizes_of(given)).value().reason == Reason::quota);

  around.quotas[0].scopes = *parse_selector("PriorityClass=batch");
  CHECK(resized(given, wanted, around) == gives(app.cpu(1_cores)));
  CHECK_FALSE(Scene(given, wanted, around, noon).refusal_of(sizes_of(given)));
}

TEST_CASE("a container does not grow into the quota that another may need to return to its template") {
  const auto worker = container("worker");
  const auto wanted = proportional().with_target("app", 700_m).with_target("worker", 100_m);
  Around around{.quotas = {{.hard = {.requests = {.cpu = 800_m}}, .used = {.requests = {.cpu = 700_m}}}}};
  const Fit first = resized(pod({app.cpu(200_m), worker.cpu(500_m)}), wanted, around);
  CHECK(first == gives(app.cpu(200_m), {Reason::quota}));
  CHECK(first == gives(worker.cpu(100_m), {Reason::quota}));

  around.quotas[0].used.requests.cpu = 300_m;
  const auto lowered = pod({app.cpu(200_m), worker.cpu(500_m)}).from_webhook().with([](Pod& p) {
    p.containers.back().resources.requests.cpu = 100_m;
  });
  around.owner = PodTemplate{.containers = lowered.record.original};
  CHECK(resized(lowered, wanted, around) == gives(app.cpu(300_m), {Reason::quota}));
}

/// `count` running pods of that size, alone under a quota on memory limits.
Around under_limit_quota(const PodBuilder& each, int count, Bytes hard) {
  Around around{.quotas = {{.name = "team",
                            .hard = {.limits = {.memory = hard}},
                            .used = {.limits = {.memory = total_limits(each).memory * count}}}},
                .replicas = count};
  for (int i = 0; i < count; ++i) {
    around.pods.push_back(i == 0 ? each : each.named("peer-" + std::to_string(i)));
  }
  return around;
}

TEST_CASE("a quota that fits ten replicas of the template still fits ten when the target doubles") {
  const auto origin = app.memory(512_Mi, 1_Gi);
  const auto doubled = after_a_week(1_Gi, 1000_Mi).with_limits(GENERATE(LimitRule::keep, LimitRule::proportional));
  Around around = under_limit_quota(sized(origin, origin), GENERATE(0, 9), 10_Gi);
  around.replicas = 10;
  CHECK(created(pod(origin), doubled, around) == gives(app.memory(1_Gi, 1_Gi), {Reason::quota}));
}

TEST_CASE("headroom leaves quota for the surge, an HPA's most replicas and the neighbours") {
  const auto live = sized(app.memory(500_Mi, 1000_Mi), app.memory(500_Mi, 1000_Mi));
  const auto tight = after_a_week(500_Mi, 1250_Mi);
  Around around = under_limit_quota(live, 2, 4200_Mi);
  CHECK(resized(live, tight, around) == gives(app.memory(500_Mi, 1500_Mi)));
  around.surge = 1;
  CHECK(resized(live, tight, around) == gives(app.memory(500_Mi, 1400_Mi), {Reason::quota}));
  around.neighbours_need["team"].limits.memory = 900_Mi;
  CHECK(resized(live, tight, around) == gives(app.memory(500_Mi, 1100_Mi), {Reason::quota}));

  around = under_limit_quota(live, 2, 4200_Mi);
  around.hpas = {hpa_on(Resource::cpu, 4)};
  CHECK(resized(live, tight, around) == gives(app.memory(500_Mi, 1050_Mi), {Reason::quota}));
  around.hpas = {hpa_on(Resource::cpu, 40)};
  CHECK(resized(live, tight, around) == gives(app.memory(500_Mi, 1000_Mi), {Reason::quota}));
  CHECK(created(pod(app.memory(500_Mi, 1000_Mi)), tight, around) ==
        gives(app.memory(500_Mi, 1000_Mi), {Reason::quota}));
}

TEST_CASE("while the number of replicas is out of date, only a kill's raise takes quota") {
  const auto origin = app.memory(500_Mi, 1000_Mi);
  const auto tight = after_a_week(800_Mi, 1250_Mi);
  Around around = under_limit_quota(sized(origin, origin), 0, 4_Gi);
  CHECK(created(pod(origin), tight, around) == gives(app.memory(800_Mi, 1500_Mi)));
  around.replicas_outdated = true;
  CHECK(created(pod(origin), tight, around) == gives(app.memory(800_Mi, 1000_Mi), {Reason::quota}));
  CHECK(created(pod(origin), after_a_kill(after_a_week(500_Mi, 500_Mi), 1200_Mi), around) ==
        gives(app.memory(500_Mi, 1200_Mi)));
}

TEST_CASE("a kill's raise leaves quota only for the workload's own replicas and surge") {
  const auto live = sized(app.memory(500_Mi, 1000_Mi), app.memory(500_Mi, 1000_Mi));
  Around around = under_limit_quota(live, 2, 4200_Mi);
  around.surge = 1;
  around.neighbours_need["team"].limits.memory = 2_Gi;
  around.hpas = {hpa_on(Resource::cpu, 40)};
  const auto before = after_a_week(500_Mi, 500_Mi);
  CHECK(resized(live, after_a_kill(before, 1200_Mi), around) == gives(app.memory(500_Mi, 1200_Mi)));
  CHECK(resized(live, after_a_kill(before, 2_Gi), around) == gives(app.memory(500_Mi, 1400_Mi), {Reason::quota}));
}

TEST_CASE("a return to the template leaves quota only for the workload's own replicas") {
  const auto cut_before = sized(app.memory(1_Gi, 2_Gi), app.memory(256_Mi, 512_Mi));
  const auto quiet = after_a_week(256_Mi, 200_Mi);
  Around around = under_limit_quota(cut_before, 2, 4_Gi);
  around.surge = 1;
  around.neighbours_need["team"].limits.memory = 2_Gi;
  CHECK(resized(cut_before, quiet, around) == gives(app.memory(256_Mi, 2_Gi)));
  CHECK(resized(cut_before, quiet, under_limit_quota(cut_before, 2, 3_Gi)) ==
        gives(app.memory(256_Mi, 1536_Mi), {Reason::quota}));
}

TEST_CASE("where a quota holds the running pods but not their template, a new pod gets its share") {
  const auto origin = app.memory(1_Gi, 2_Gi);
  Around around = under_limit_quota(sized(origin, app.memory(256_Mi, 512_Mi)), 3, 3_Gi);
  around.replicas = 4;
  CHECK(created(pod(origin), after_a_week(256_Mi, 200_Mi), around) ==
        gives(app.memory(256_Mi, 768_Mi), {Reason::quota}));
}

TEST_CASE("under an HPA too, a new pod is as small as the running pods where the quota has no room for more") {
  const auto lowered = pod(app.cpu(200_m)).running();
  const Around around{.quotas = {{.hard = {.requests = {.cpu = 500_m}}, .used = {.requests = {.cpu = 200_m}}}},
                      .hpas = {hpa_on(Resource::cpu)},
                      .owner = owner_of(app.cpu(1_cores)),
                      .pods = {lowered},
                      .replicas = 2};
  CHECK(created(pod(app.cpu(1_cores)), vpa().with_target("app", 200_m), around) ==
        gives(app.cpu(250_m), {Reason::hpa_conflict, Reason::quota}));
}

}  // namespace
}  // namespace snug::test
