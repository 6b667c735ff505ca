#include <fmt/format.h>

#include <algorithm>

#include "model/fit/rules.h"
#include "model/quantity.h"

namespace snug::fitting {
namespace {

/// Container runtimes refuse to start with only a few MiB.
constexpr Totals smallest{1_m, 16_Mi};

Millicores whole_cores_below(Millicores amount) { return scale_down(amount, 1, 1000) * 1000; }

bool wants_whole_cores(const Slot<Millicores>& slot, const Vpa& vpa) {
  return std::ranges::find(vpa.integer_cpu, slot.container->name) != vpa.integer_cpu.end();
}

template <Unit U>
void apply_bounds(Draft& draft, Slot<U>& slot) {
  const std::optional<U> least = slot.policy->min_allowed.template of<U>();
  std::optional<U> most = slot.policy->max_allowed.template of<U>();
  if (most && draft.in.terms.vpa.restoring) {
    most = std::max(most, slot.origin.proven.requests.template of<U>());
  }
  if (most && *most < smallest.of<U>()) {
    draft.cut(slot, Reason::max_allowed, fmt::format("{} is too small to run in", to_text(*most)));
    slot.request() = slot.had_request();
  } else if (most && slot.request() > *most) {
    draft.cut(slot, Reason::max_allowed, fmt::format("{} wanted, {} allowed", to_text(slot.request()), to_text(*most)));
    slot.request() = *most;
  } else if (least && slot.request() < *least) {
    draft.cut(slot, Reason::min_allowed,
              fmt::format("{} wanted, {} required", to_text(slot.request()), to_text(*least)));
    slot.request() = std::min(*least, most.value_or(U::max()));
  }
  slot.least_request = smallest.of<U>();
  slot.request() = std::max(slot.request(), slot.least_request);
}

/// A limit that snug does not write bounds the request.
template <Unit U>
void stay_below_fixed_limit(Draft& draft, Slot<U>& slot) {
  if (slot.writes_limit || slot.had_limit() == U{}) {
    return;
  }
  slot.most_request = std::min(slot.most_request, slot.had_limit());
  slot.least_request = std::min(slot.least_request, slot.most_request);
  if (slot.request() > slot.most_request) {
    draft.cut(slot, slot.policy->requests_only ? Reason::requests_only : Reason::limit_range,
              fmt::format("{} wanted, but the limit is {}", to_text(slot.request()), to_text(slot.had_limit())));
    slot.request() = slot.most_request;
  }
}

}  // namespace

void follow_policy(Draft& draft) {
  for (const Slot<Millicores>& slot : draft.slots.cpu) {
    if (wants_whole_cores(slot, draft.in.terms.vpa) && !slot.under_hpa) {
      slot.request() = whole_cores_below(slot.request() + 999_m);
    }
  }
  draft.for_each_slot([&]<Unit U>(Slot<U>& slot) {
    if (slot.under_hpa) {
      // Where a quota has no room for the template, a new pod may still join the others.
      const U of_peers = draft.in.running() ? U::max() : slot.peers.requests.template of<U>().value_or(U::max());
      slot.least_request = std::min({slot.request(), slot.had_request(), of_peers});
    } else {
      apply_bounds(draft, slot);
    }
    stay_below_fixed_limit(draft, slot);
  });
}

/// A fraction would cost the container its exclusive cores, so a cut goes on down to a whole number.
void keep_whole_cores(Draft& draft) {
  for (const Slot<Millicores>& slot : draft.slots.cpu) {
    const Millicores whole = whole_cores_below(slot.request());
    const bool shrinks_by_rounding = whole < slot.had_request() && slot.had_request() <= slot.request();
    const Millicores least = std::max(slot.least_request, or_zero<Millicores>(slot.policy->min_allowed));
    if (!wants_whole_cores(slot, draft.in.terms.vpa) || whole < least || shrinks_by_rounding ||
        (slot.writes_limit && slot.limit() == slot.request() && whole < std::max(slot.least_limit, slot.kept_limit))) {
      continue;
    }
    if (slot.writes_limit && slot.limit() == slot.request()) {
      slot.limit() = whole;
    }
    slot.request() = whole;
  }
}

/// A limit such as `1.2Gi` was rounded up to a whole byte when it was read, so a request must not rise to that number.
void stay_below_fractional_limits(Draft& draft) {
  for (const Slot<Bytes>& slot : draft.slots.memory) {
    const Bytes limit = slot.had_limit();
    const bool round = limit.count() % 1024 == 0 || limit.count() % 1'000'000 == 0;
    if (!round && slot.request() == limit && slot.had_request() != limit &&
        slot.container->resources.limits.memory == limit) {
      slot.request() -= 1_B;
    }
  }
}

}  // namespace snug::fitting
