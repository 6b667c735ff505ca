#include <algorithm>

#include "model/fit/rules.h"
#include "model/left_alone.h"

namespace snug::fitting {
namespace {

constexpr Totals smallest_step{1_m, 1_Mi};

Qos class_to_keep(const Draft& draft) {
  return class_of(draft.in.running() ? draft.in.terms.pod : draft.before, draft.in);
}

/// Pod-level resources set the class alone.
bool must_stay(const Draft& draft, Qos qos) {
  return draft.pod.pod_resources == Resources{} && class_to_keep(draft) == qos;
}

}  // namespace

Qos class_of(const Pod& pod, const Inputs& in) {
  const auto unseen = [&](const Container& each) { return !admission_sees(each, in.terms.pod_template); };
  if (in.running() || std::ranges::none_of(pod.containers, unseen)) {
    return qos_of(pod);
  }
  Pod seen = pod;
  std::erase_if(seen.containers, unseen);
  return qos_of(seen);
}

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
    if (slot.had_request() != slot.had_limit() && lowered < slot.request() &&
        class_of(draft.pod, draft.in) == Qos::guaranteed) {
      draft.cut(slot, Reason::qos_class, "a Burstable pod keeps one request below its limit");
      slot.request() = lowered;
    }
  });
}

/// A new BestEffort pod is the exception, as it could not be sized at all.
bool changes_class(const Draft& draft) {
  const Qos before = class_to_keep(draft);
  return class_of(draft.pod, draft.in) != before && (draft.in.running() || before != Qos::best_effort);
}

}  // namespace snug::fitting
