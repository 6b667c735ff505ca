#include <algorithm>

#include "model/aim.h"
#include "model/fit/rules.h"
#include "model/left_alone.h"
#include "model/sizes.h"

namespace snug::fitting {
namespace {

/// A new pod starts from the limit that its peers were raised to, or a rollout would undo the raise.
template <Unit U>
U inherited_limit(const Slot<U>& slot, const Terms& terms) {
  const U most = max_allowed<U>(*slot.policy, terms.settings).value_or(U::max());
  const U from_template = or_zero<U>(with_defaults(slot.origin.size, terms.limit_ranges).limits);
  return std::max({from_template, slot.had_limit(), std::min(or_zero<U>(slot.peers.limits), most)});
}

template <Unit U>
U own_peak(const Container& container, const Inputs& in) {
  if constexpr (U::resource == Resource::memory) {
    if (const RecentMemory* usage = in.running() ? find_in(in.ask->memory, container.name) : nullptr) {
      return std::max(usage->latest, usage->peak);
    }
  }
  return {};
}

template <Unit U>
LimitFacts<U> facts_for(const Slot<U>& slot, const Container& given, U least, const Inputs& in) {
  const U present = in.running() ? slot.had_limit() : inherited_limit(slot, in.terms);
  LimitFacts<U> facts = limit_facts(given, in.terms, present, least, own_peak<U>(given, in));
  if (in.running() && in.ask->only_what_must) {
    facts.target = facts.peak = facts.after_kill = {};
    facts.need.reset();
    facts.returns = false;
  }
  if constexpr (U::resource == Resource::memory) {
    if (in.running() && in.ask->most_memory_growth) {
      facts.least = std::min(facts.least, or_zero<U>(given.resources.limits) + *in.ask->most_memory_growth);
    }
  }
  return facts;
}

/// A new pod has no floor of its own, so it would only copy the headroom of its peers.
template <Unit U>
U urgent_limit(const LimitFacts<U>& facts, const Container& given, const Inputs& in) {
  const Floor* own = find_in(in.terms.pod_record.floors, given.name);
  const bool for_headroom = !in.running() || (own != nullptr && own->reason == Reason::near_limit);
  return std::max(facts.after_kill, for_headroom ? U{} : facts.least);
}

/// A limit of zero is no limit, yet the API server takes no request above it. So it has to go, if it can.
template <Unit U>
std::optional<Cut> why_zero_limit_stays(const Container& container, const Inputs& in) {
  if (with_defaults(Resources{}, in.terms.limit_ranges).limits.of<U>()) {
    return Cut{container.name, U::resource, Reason::limit_range,
               "a limit of 0 allows no request, and without it the LimitRange's default limit would apply"};
  }
  if (in.running()) {
    return Cut{container.name, U::resource, Reason::resize_unsupported,
               "a limit of 0 allows no request, and only a new pod can do without it"};
  }
  return std::nullopt;
}

template <Unit U>
void open_slot(Draft& draft, Container& container, const Container& given, const Resources& least) {
  const Inputs& in = draft.in;
  const Terms& terms = in.terms;
  const ContainerPolicy& policy = policy_for(terms.vpa, container.name);
  const Amounts* aim = find_in(in.aims, container.name);
  if (!policy.controlled.of<U>() || aim == nullptr || or_zero<U>(*aim) <= U{}) {
    return;
  }
  if (container.resources.limits.of<U>() == U{}) {
    if (std::optional<Cut> why = why_zero_limit_stays<U>(container, in)) {
      draft.cuts.push_back(std::move(*why));
      return;
    }
    container.resources.limits.of<U>().reset();
  }
  Slot<U> slot{.container = &container,
               .policy = &policy,
               .had = container.resources,
               .origin = template_of(given, terms),
               .under_hpa = hpa_keeps_request(container.name, U::resource, terms)};
  if (const Peers::Cohort* cohort = in.surroundings.peers->cohort(container.name, slot.origin.size)) {
    slot.peers = cohort->median;
  }
  // A limit that is only a LimitRange's default is not in a running pod's spec yet, and is not snug's to add.
  slot.writes_limit = !policy.requests_only && or_zero<U>((in.running() ? given : container).resources.limits) > U{};
  slot.facts = facts_for(slot, given, or_zero<U>(least.limits), in);
  slot.urgent_limit = urgent_limit(slot.facts, given, in);
  container.resources.requests.of<U>() = aim->of<U>();
  draft.slots.of<U>().push_back(slot);
}

}  // namespace

void open_slots(Draft& draft, PerResource<bool> resources) {
  const Inputs& in = draft.in;
  const Terms& terms = in.terms;
  for (std::size_t i = 0; i < draft.pod.containers.size(); ++i) {
    const Container& given = terms.pod.containers[i];
    if (!is_sized(given, terms.vpa, terms.pod_template) ||
        !(in.running() || admission_sees(given, terms.pod_template))) {
      continue;
    }
    const Resources least =
        highest(in.running() ? leasts_of(given, terms) : leasts_of_new(given, terms, *in.surroundings.peers));
    for_each_resource([&]<Unit U>(U) {
      if (resources.of<U>()) {
        open_slot<U>(draft, draft.pod.containers[i], given, least);
      }
    });
  }
}

}  // namespace snug::fitting
