#include <algorithm>

#include "model/fit/rules.h"

namespace snug::fitting {
namespace {

constexpr Totals smallest_step{1_m, 1_Mi};

/// Pod-level resources set the class alone.
bool must_stay(const Draft& draft, Qos qos) {
  return draft.in.running() && draft.pod.pod_resources == Resources{} && qos_of(draft.in.pod) == qos;
}

}  // namespace

void stay_guaranteed(Draft& draft) {
  if (!must_stay(draft, Qos::guaranteed)) {
    return;
  }
  draft.for_each_slot([&](auto& slot) {
    slot.tied = true;
    if (!slot.writes_limit) {
      if (slot.request() != slot.had_limit()) {
        draft.cut(slot, Reason::qos_class, "a Guaranteed pod's request stays at its limit");
      }
      slot.request() = slot.least_request = slot.most_request = slot.had_limit();
    }
  });
}

/// One request that differed from its limit is kept just below it.
void stay_burstable(Draft& draft) {
  if (!must_stay(draft, Qos::burstable)) {
    return;
  }
  draft.for_each_slot([&]<Unit U>(const Slot<U>& slot) {
    const U lowered = std::max(slot.request() - smallest_step.of<U>(), slot.least_request);
    if (slot.had_request() != slot.had_limit() && lowered < slot.request() && qos_of(draft.pod) == Qos::guaranteed) {
      draft.cut(slot, Reason::qos_class, "a Burstable pod keeps one request below its limit");
      slot.request() = lowered;
    }
  });
}

}  // namespace snug::fitting
