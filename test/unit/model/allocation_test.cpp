#include <cstdlib>
#include <new>

#include "model/fit/limit_rule.h"
#include "test/unit/model/fitting.h"

namespace {
std::size_t allocations = 0;
}  // namespace

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(std::max<std::size_t>(size, 1));
}
void* operator new(std::size_t size) {
  void* block = operator new(size, std::nothrow);
  return block != nullptr ? block : throw std::bad_alloc();
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*size*/) noexcept { std::free(block); }

namespace snug::test {
namespace {

TEST_CASE("what runs for every pod on every pass allocates nothing") {
  const auto origin = container("a-name-too-long-for-a-small-string").memory(1_Gi, 2_Gi);
  const auto wanted = vpa().with_target(origin.name, 300_Mi).with_a_week_of(origin.name, 2_Gi).with_policy(policy());
  const std::size_t at_first = allocations;
  const Scene scene(sized(origin, origin), wanted,
                    {.limit_ranges = {{.defaults = app.cpu(100_m).resources}},
                     .hpas = {hpa_on(Resource::cpu)},
                     .owner = owner_of(origin)},
                    noon);
  const Terms terms = scene.terms();

  const std::size_t before = allocations;
  const Amounts aim = aim_of(origin, terms);
  const Bytes least = or_zero<Bytes>(highest(leasts_of(origin, terms)).limits);
  const Bytes limit = limit_for(300_Mi, limit_facts(origin, terms, 2_Gi, least, 0_B));
  const std::size_t after = allocations;

  CHECK(before > at_first);
  CHECK(after == before);
  CHECK(aim.memory == 300_Mi);
  CHECK(limit == 2458_Mi);
}

}  // namespace
}  // namespace snug::test
