#pragma once

#include "test/unit/updater/scene.h"

/// The scenes that the tests of several rules start from.
namespace snug::test {

using Answer = ResizeCondition::Reason;

inline const ContainerBuilder app = container("app").cpu(100_m).memory(1_Gi, 1_Gi);

/// One pod whose CPU request was raised to 2 cores at noon.
inline Scene growing(UpdateMode mode = UpdateMode::in_place_or_recreate) {
  const Scene web = workload(1, app).in_mode(mode).tried().with([](Scene& s) { s.vpa.min_replicas = 1; });
  return planned(web.with_target("app", 2_cores), noon);
}

/// One pod whose memory was lowered to 256Mi at noon.
inline Scene shrunk() {
  return planned(planned(workload(1, app).tried().with_target("app", 256_Mi), noon).applied(), noon + 2s);
}

inline const ContainerBuilder small_app = container("app").cpu(100_m).memory(250_Mi, 250_Mi);

inline std::optional<Bytes> limit_of(const Scene& scene) {
  return scene.pods.front().containers.front().resources.limits.memory;
}

/// Each kill is answered, and the raise applies while the container is down.
inline Scene after_kills(Scene web, int kills) {
  for (int kill = 0; kill < kills; ++kill) {
    const Time at = noon + kill * 1min;
    web = planned(planned(web.killed(at), at).applied(), at + 1s);
  }
  return web;
}

inline const ContainerBuilder costly_app = container("app").cpu(100_m).memory(256_Mi, 256_Mi);

inline Scene restarting(int replicas) {
  return workload(replicas, costly_app.restarts_on(Resource::memory)).with_target("app", 512_Mi);
}
inline Scene recreating(int replicas) {
  return workload(replicas, costly_app).in_mode(UpdateMode::recreate).with_target("app", 512_Mi);
}

/// The same, after one replacement has shown that the cluster admits the new size.
inline Scene recreating_after_the_first(int replicas) {
  return recreating(replicas).with([](Scene& s) {
    Pod first = pod(costly_app).named("first").from_webhook().running(noon - 10min);
    first.containers.front().resources = costly_app.memory(512_Mi, 512_Mi).resources;
    first.created = noon - 10min;
    s.pods.back() = first;
    s = s.applied();
  });
}

inline Pdb pdb_reserved_at(Time stamp) {
  Pdb pdb = pdb_allowing(0);
  pdb.disrupted_pods["web-0"] = stamp;
  return pdb;
}

inline bool does(const Plan& plan, Action::Kind kind) {
  return std::ranges::count(plan.actions, kind, &Action::kind) > 0;
}

/// As its author wrote it, and as an autoscaler that keeps the ratio would leave it.
inline const ContainerBuilder roomy = container("app").cpu(500_m, 2_cores).memory(1_Gi, 4_Gi);
inline const ContainerBuilder cut = container("app").cpu(25_m, 100_m).memory(250_Mi, 1000_Mi);

/// Pods at their targets, with limits below the template's.
inline Scene cut_down(int replicas) {
  return workload(replicas, roomy).resized_to(cut).with_target("app", 25_m, 250_Mi);
}

/// The scene once the plan for `now` has been carried out and has applied, and snug has seen that.
inline Scene settled(const Scene& scene, Time now) { return planned(planned(scene, now).applied(), now + 1s); }

inline const Resources& size_in(const Scene& scene, int pod = 0) {
  return scene.pods.at(pod).containers.front().resources;
}

}  // namespace snug::test
