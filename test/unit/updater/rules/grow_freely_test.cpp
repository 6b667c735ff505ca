#include "test/unit/updater/situations.h"

namespace snug::test {

TEST_CASE("a pod grows while its decrease is denied") {
  const Scene web = workload(1, app).tried().with_target("app", 300_m, 256_Mi);
  CHECK(new_size(plan(web, noon, {.cache_fresh = false})) == app.cpu(300_m).resources);
}

}  // namespace snug::test
