#include <fmt/format.h>

#include <algorithm>

#include "model/fit/rules.h"
#include "model/quantity.h"
#include "model/sizes.h"

/// Gives each slot the limit of its rule, and the request that this limit allows.
namespace snug::fitting {
namespace {

template <Unit U>
bool is_proportional(const Slot<U>& slot) {
  return slot.facts.rule == LimitRule::proportional;
}

/// A Guaranteed pod's limit is its request, so it falls where that must: to `maxAllowed`, or back to a size that finds
/// a node. Not below the template's, though.
template <Unit U>
void let_tied_limit_fall(const Inputs& in, Slot<U>& slot) {
  LimitFacts<U>& facts = slot.facts;
  const U most = in.running() && in.ask->only_what_must ? slot.request() : facts.max_allowed.value_or(U::max());
  if (slot.tied && facts.present > most && facts.template_limit > U{}) {
    facts.present = std::max(most, std::min(facts.present, facts.template_limit));
    facts.least = std::min(facts.least, facts.present);
  }
}

template <Unit U>
void report_shortfall(Draft& draft, const Slot<U>& slot, U limit) {
  const LimitFacts<U>& facts = slot.facts;
  if (const U called_for = std::max(facts.least, is_proportional(slot) ? U{} : facts.after_kill); called_for > limit) {
    draft.cut(slot, Reason::max_allowed,
              fmt::format("a limit of {} wanted, {} allowed", to_text(called_for), to_text(limit)));
  }
  if (slot.request() > limit) {
    draft.cut(slot, limit >= facts.cap ? Reason::growth_capped : Reason::max_allowed,
              fmt::format("{} wanted, but the limit stops at {}", to_text(slot.request()), to_text(limit)));
  }
}

template <Unit U>
void tie_request(Draft& draft, Slot<U>& slot) {
  const U aim = slot.request();
  slot.least_request = std::max(slot.least_request, slot.least_limit);
  slot.request() = std::max({aim, slot.wished_limit, slot.least_request});
  if (!is_proportional(slot) && slot.request() <= std::max(slot.facts.template_limit, slot.had_limit()) &&
      noticeable<U>(slot.request(), aim)) {
    draft.cut(slot, Reason::guaranteed_waste,
              fmt::format("{} of its {} is not needed", to_text(slot.request() - aim), to_text(slot.request())));
  }
}

template <Unit U>
void follow_rule(Draft& draft, Slot<U>& slot) {
  let_tied_limit_fall(draft.in, slot);
  // Under `Proportional` the limit is yet to follow the request through its cuts, so only the floors are known here.
  slot.wished_limit = limit_for(is_proportional(slot) ? U{} : slot.request(), slot.facts);
  if (slot.tied && is_proportional(slot)) {
    slot.wished_limit = std::min(slot.wished_limit, slot.facts.max_allowed.value_or(U::max()));
  }
  const U limit = is_proportional(slot) ? limit_of(slot) : slot.wished_limit;
  report_shortfall(draft, slot, limit);
  slot.request() = std::max(std::min(slot.request(), limit), slot.least_request);
  slot.kept_limit = std::min(slot.wished_limit, slot.had_limit());
  keep_limit_safe(draft, slot);
  if (draft.in.running() && !is_proportional(slot)) {
    slot.least_limit = std::max(slot.least_limit, slot.kept_limit);
  }
  if (slot.tied) {
    tie_request(draft, slot);
  }
}

}  // namespace

void follow_limit_rules(Draft& draft) {
  draft.for_each_slot([&](auto& slot) {
    if (slot.writes_limit) {
      follow_rule(draft, slot);
    }
  });
}

void put_limits_with_requests(Draft& draft) {
  draft.for_each_slot([](const auto& slot) {
    if (slot.writes_limit) {
      slot.limit() = slot.tied ? slot.request() : std::max({limit_of(slot), slot.least_limit, slot.request()});
    }
  });
}

void report_limits_below_template(Draft& draft) {
  draft.for_each_slot([&]<Unit U>(const Slot<U>& slot) {
    const U from_template = or_zero<U>(slot.origin.proven.limits);
    if (slot.writes_limit && is_proportional(slot) && !draft.in.terms.settings.limits.of<U>() &&
        slot.limit() < from_template) {
      draft.cut(slot, Reason::limit_below_template,
                fmt::format("a limit of {}, where the template has {}", to_text(slot.limit()), to_text(from_template)));
    }
  });
}

}  // namespace snug::fitting
