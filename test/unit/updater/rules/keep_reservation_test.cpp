#include "test/unit/updater/situations.h"

namespace snug::test {

TEST_CASE("a reservation is renewed until the container has restarted and the pod is Ready") {
  const Scene sent = restarting(3).after(plan(restarting(3), pdb_allowing(1), noon));
  const Pdb pdb = pdb_reserved_at(noon);
  const auto seen = [&](const Scene& web) { return web.after(plan(web, pdb, noon + 10s)); };
  const Scene back = seen(sent.applied().restarted(noon + 10s));

  CHECK(plan(sent, pdb, noon + 39s).actions.empty());
  CHECK(does(plan(sent, pdb, noon + 40s), Action::Kind::renew));
  CHECK(does(plan(sent, pdb_allowing(1), noon + 10s), Action::Kind::renew));
  CHECK_FALSE(does(plan(seen(sent.applied()), pdb, noon + 20s), Action::Kind::release));
  CHECK_FALSE(
      does(plan(back.with_first_pod([](Pod& pod) { pod.ready = false; }), pdb, noon + 20s), Action::Kind::release));
  CHECK(does(plan(back, pdb, noon + 20s), Action::Kind::release));
  // An entry with another stamp is an eviction's.
  CHECK(plan(back, pdb_reserved_at(noon + 15s), noon + 20s).actions.empty());
}

TEST_CASE("a restarting resize that is not taken is withdrawn, and released once the kubelet has seen that") {
  const Scene sent = restarting(3).after(plan(restarting(3), pdb_allowing(1), noon));
  const Pdb pdb = pdb_reserved_at(noon);
  CHECK(plan(sent.answered(ResizeCondition::Reason::deferred), pdb, noon + 1s) == resizes(1, Reason::resize_deferred));
  CHECK(plan(sent, pdb, noon + 59s) == changes_nothing);
  REQUIRE(plan(sent, pdb, noon + 60s) == resizes(1, Reason::resize_stuck));

  const Scene withdrawn = sent.after(plan(sent, pdb, noon + 60s));
  CHECK_FALSE(does(plan(withdrawn, pdb, noon + 70s), Action::Kind::release));
  CHECK(does(plan(withdrawn.applied(), pdb, noon + 70s), Action::Kind::release));
}

}  // namespace snug::test
