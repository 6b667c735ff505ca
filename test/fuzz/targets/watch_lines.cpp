#include "test/fuzz/fuzz.h"

void snug::fuzz::try_input(std::string_view input) {
  Cache cache;
  watch(input, cache);
  for (const Vpa& vpa : std::views::values(cache.vpas.all())) {
    for (const Action& action : plan_for(cache, vpa).actions) {
      require(action.pod.ns == vpa.key.ns);
      require(action.kind != Action::Kind::evict || vpa.mode != UpdateMode::in_place);
    }
  }
}
