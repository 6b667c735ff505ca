#include "controller/loops/workload_view.h"

#include "test/unit/builders.h"

namespace snug::test {
namespace {

struct Viewed : Cache {
  Viewed() {
    const OwnerRef replica_set{"apps", "ReplicaSet", "web-1"};
    owners.put(owner_key("shop", replica_set), {.self = replica_set, .owner = vpa().target_ref});
    pods.put(running.key, running);
  }

  WorkloadView view_of(const Vpa& sizer) const { return {*this, sizer, Settings{}, RecentUsage(Duration{}), noon}; }

  PodBuilder running = pod(container("app").cpu(100_m)).running();
};

TEST_CASE_METHOD(Viewed, "only the governing VPA has the pods, and every other names it") {
  const Vpa initial = vpa(UpdateMode::initial);
  const Vpa other = vpa(GENERATE(UpdateMode::in_place, UpdateMode::off)).with([](Vpa& v) {
    v.key.name = "newer";
    v.created = noon;
  });
  vpas.put(initial.key, initial);
  vpas.put(other.key, other);
  CHECK(view_of(initial).workload.members.size() == 1);
  CHECK(view_of(initial).rival == nullptr);
  CHECK(view_of(other).workload.members.empty());
  CHECK(view_of(other).rival == vpas.find(initial.key));
}

TEST_CASE_METHOD(Viewed, "a pod that has finished is a member, and so is one that was killed and deleted") {
  const Vpa web = vpa();
  vpas.put(web.key, web);
  pods.put(running.key, running.with([](Pod& p) {
    p.phase = Phase::failed;
    p.containers[0].status.terminated = {.oom_killed = true, .finished = noon};
  }));
  CHECK(view_of(web).workload.members.size() == 1);
  pods.put(running.key, running.with([](Pod& p) { p.uid = "replacement"; }));
  CHECK(view_of(web).workload.members.size() == 2);
}

TEST_CASE_METHOD(Viewed, "a stand-in has the pods that no VPA governs, with an owner or without") {
  if (GENERATE(false, true)) {
    running.owner.reset();
    pods.put(running.key, running);
  }
  const Vpa stand_in = stand_in_for(*this, running);
  const WorkloadView view = view_of(stand_in);
  CHECK(view.workload.vpa_deleted);
  CHECK(view.workload.members.size() == 1);
  CHECK(view.workload.settings.limit_rules == PerResource<LimitRule>{LimitRule::keep, LimitRule::keep});

  const Vpa web = vpa();
  vpas.put(web.key, web);
  CHECK_FALSE(view_of(web).workload.vpa_deleted);
  CHECK(view_of(stand_in).workload.members.empty() == running.owner.has_value());
}

}  // namespace
}  // namespace snug::test
