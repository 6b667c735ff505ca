#include "updater/records.h"

#include "test/unit/updater/scene.h"

namespace snug::test {

TEST_CASE("a kill stays on record through routine changes, and through a restore of many pods") {
  WorkloadRecord record;
  Time at = noon;
  const auto log = [&](int times, Reason reason) {
    for (int index = 0; index < times; ++index) {
      planning::log_change(record, {.at = at += 1min, .pod = "web-0", .reason = reason});
    }
  };
  const auto kept = [&](Reason reason) { return std::ranges::count(record.changes, reason, &PastChange::reason); };
  log(1, Reason::oom_killed);
  log(30, Reason::following_load);
  log(30, Reason::restoring);
  log(30, Reason::off_target);
  CHECK(record.changes.size() == 20);
  CHECK(kept(Reason::oom_killed) == 1);
  CHECK(kept(Reason::restoring) == 9);
  CHECK(kept(Reason::off_target) == 10);
  CHECK(record.changes.back().at == at);
  CHECK(std::ranges::is_sorted(record.changes, {}, &PastChange::at));
}

}  // namespace snug::test
