#include <fmt/format.h>

#include <algorithm>

#include "model/fit/rules.h"
#include "model/quantity.h"

namespace snug::fitting {
namespace {

/// In floating point, as the API server has it: it refuses 110m/100m under a ratio of 1.1 if the division rounds up.
template <Unit U>
bool within_ratio(U request, U limit, std::int64_t ratio_milli) {
  return request > U{} && limit > U{} &&
         static_cast<double>(limit.count()) / static_cast<double>(request.count()) * 1000 <=
             static_cast<double>(ratio_milli);
}

template <Unit U>
U largest_limit(U request, std::int64_t ratio_milli) {
  const U exact = scale_down(request, ratio_milli, 1000);
  return within_ratio(request, exact, ratio_milli) ? exact : exact - U(1);
}

template <Unit U>
U smallest_request(U limit, std::int64_t ratio_milli) {
  const U exact = scale_up(limit, 1000, std::max<std::int64_t>(ratio_milli, 1000));
  return limit == U{} || within_ratio(exact, limit, ratio_milli) ? exact : exact + U(1);
}

template <Unit U>
U lowest_limit(const Slot<U>& slot) {
  return slot.writes_limit ? std::max(slot.least_limit, std::min(slot.kept_limit, slot.most_limit)) : slot.had_limit();
}

/// Headroom alone is no reason to move a request that an HPA scales on.
template <Unit U>
U limit_to_reach(const Slot<U>& slot) {
  const U owed = std::max({slot.facts.least, slot.facts.after_kill, slot.facts.template_limit});
  return slot.under_hpa ? std::min(slot.wished_limit, owed) : slot.wished_limit;
}

template <Unit U>
void move_to(Draft& draft, const Slot<U>& slot, U& value, U allowed) {
  if (value != allowed) {
    draft.cut(slot, Reason::limit_range,
              fmt::format("a {} of {} wanted, but a LimitRange asks for {}",
                          &value == &slot.request() ? "request" : "limit", to_text(value), to_text(allowed)));
    value = allowed;
  }
}

template <Unit U>
void bound_request(Draft& draft, Slot<U>& slot, const LimitRangeItem& rule) {
  slot.most_limit = std::min(slot.most_limit, rule.max.of<U>().value_or(U::max()));
  slot.most_request = std::min(slot.most_request, slot.most_limit);
  slot.least_request = std::max(slot.least_request, or_zero<U>(rule.min));
  U request = slot.request();
  if (const auto ratio = rule.max_ratio_milli.of<U>()) {
    slot.least_request = std::max(slot.least_request, smallest_request(lowest_limit(slot), *ratio));
    const U limit = std::min(limit_to_reach(slot), slot.most_limit);
    const U for_rise = std::min(smallest_request(limit, *ratio), slot.facts.max_allowed.value_or(U::max()));
    request = std::max({request, for_rise, smallest_request(std::min(limit, slot.facts.template_limit), *ratio)});
  }
  move_to(draft, slot, slot.request(), std::max(std::min(request, slot.most_request), slot.least_request));
}

/// Spreads what the pod lacks evenly over the slots that have room. `raise` gives back how much of an offer it took.
template <Unit U>
void make_up(std::vector<Slot<U>>& slots, U lacking, const auto& raise) {
  for (const bool evenly : {true, false}) {
    std::int64_t left = std::ssize(slots);
    for (Slot<U>& slot : slots) {
      if (lacking > U{}) {
        lacking -= raise(slot, evenly ? scale_up(lacking, 1, left--) : lacking);
      }
    }
  }
}

template <Unit U>
U running_sum(const Pod& pod, Amounts Resources::* side) {
  U sum;
  for (const Container& container : pod.containers) {
    sum += container.kind == ContainerKind::init ? U{} : or_zero<U>(container.resources.*side);
  }
  return sum;
}

template <Unit U>
void reach_pod_request(Draft& draft, const LimitRangeItem& rule) {
  U least = or_zero<U>(rule.min);
  if (const auto ratio = rule.max_ratio_milli.of<U>()) {
    Pod lowest = draft.pod;
    for (const Slot<U>& slot : draft.slots.of<U>()) {
      lowest.containers[slot.container - draft.pod.containers.data()].resources.limits.template of<U>() =
          std::max(lowest_limit(slot), std::min(limit_to_reach(slot), slot.most_limit));
    }
    least = std::max(least, smallest_request(or_zero<U>(containers_total(lowest).limits), *ratio));
  }
  if (draft.pod.pod_resources.requests.of<U>() || or_zero<U>(containers_total(draft.pod).requests) >= least) {
    return;
  }
  const auto raise_up_to = [&](const auto& most_of) {
    make_up(draft.slots.of<U>(), least - running_sum<U>(draft.pod, &Resources::requests), [&](Slot<U>& slot, U offer) {
      const U taken = std::clamp(std::min(slot.most_request, most_of(slot)) - slot.request(), U{}, offer);
      move_to(draft, slot, slot.request(), slot.request() + taken);
      return taken;
    });
  };
  // To fall less comes first, so that no share moves between containers. To take a kept limit up comes last.
  raise_up_to([](const Slot<U>& slot) { return slot.had_request(); });
  raise_up_to([](const Slot<U>& slot) {
    const bool kept = slot.writes_limit && slot.facts.rule != LimitRule::proportional;
    return kept ? std::max(slot.wished_limit, slot.least_limit) : U::max();
  });
  raise_up_to([](const Slot<U>& /*slot*/) { return U::max(); });
}

template <Unit U>
void bound_limit(Draft& draft, Slot<U>& slot) {
  for (const LimitRangeItem& rule : draft.in.terms.limit_ranges) {
    if (const auto ratio = rule.max_ratio_milli.of<U>(); ratio && !rule.whole_pod) {
      slot.most_limit = std::min(slot.most_limit, largest_limit(slot.request(), *ratio));
    }
  }
  if (slot.writes_limit) {
    move_to(draft, slot, slot.limit(),
            std::max({std::min(slot.limit(), slot.most_limit), slot.least_limit, slot.request()}));
  }
}

/// The minimum binds the sum of the limits too, even where only some containers have one.
template <Unit U>
void reach_pod_limit(Draft& draft, const LimitRangeItem& rule) {
  const U least = or_zero<U>(rule.min);
  if (draft.pod.pod_resources.limits.of<U>() || or_zero<U>(containers_total(draft.pod).limits) >= least) {
    return;
  }
  make_up(draft.slots.of<U>(), least - running_sum<U>(draft.pod, &Resources::limits), [&](Slot<U>& slot, U offer) {
    if (!slot.writes_limit || slot.tied) {
      return U{};
    }
    const U taken = std::clamp(slot.most_limit - slot.limit(), U{}, offer);
    move_to(draft, slot, slot.limit(), slot.limit() + taken);
    return taken;
  });
}

Ceiling pod_ratio_ceiling(const Pod& pod, const LimitRangeItem& rule) {
  Ceiling ceiling{.reason = Reason::limit_range, .source = "a LimitRange's ratio", .keeps = Keeps::what_its_rule_keeps};
  const Resources total = containers_total(pod);
  for_each_resource([&]<Unit U>(U) {
    if (const auto ratio = rule.max_ratio_milli.of<U>()) {
      const U request = pod.pod_resources.requests.of<U>().value_or(or_zero<U>(total.requests));
      ceiling.most.limits.of<U>() = largest_limit(request, *ratio);
    }
  });
  return on_containers(ceiling, pod, {});
}

/// The pod's totals as a LimitRange sees them: without overhead, and missing where no container has a value.
Resources seen_by_limit_range(const Pod& pod) {
  Resources total = containers_total(pod);
  for (const auto side : {&Resources::requests, &Resources::limits}) {
    for_each_resource([&]<Unit U>(U) {
      const bool stated = std::ranges::any_of(
          pod.containers, [&](const Container& container) { return (container.resources.*side).of<U>().has_value(); });
      if ((pod.pod_resources.*side).of<U>() || !stated) {
        (total.*side).of<U>() = (pod.pod_resources.*side).of<U>();
      }
    });
  }
  return total;
}

template <Unit U>
std::optional<std::string> violation(const Resources& size, const LimitRangeItem& rule) {
  const std::optional<U> request = size.requests.of<U>();
  const std::optional<U> limit = size.limits.of<U>();
  if (const auto least = rule.min.of<U>(); least && (request < least || (limit && limit < least))) {
    return "a LimitRange asks for at least " + to_text(*least);
  }
  if (const auto most = rule.max.of<U>(); most && (!limit || limit > most || request > most)) {
    return "a LimitRange asks for a limit of at most " + to_text(*most);
  }
  if (const auto ratio = rule.max_ratio_milli.of<U>();
      ratio && !within_ratio(request.value_or(U{}), limit.value_or(U{}), *ratio)) {
    return fmt::format("a LimitRange asks for a limit of at most {} times the request",
                       static_cast<double>(*ratio) / 1000);
  }
  return std::nullopt;
}

std::optional<Cut> refusal_of(const std::string& container, const Resources& size,
                              std::span<const LimitRangeItem> rules) {
  std::optional<Cut> refusal;
  for_each_resource([&]<Unit U>(U) {
    if (!container.empty() && size.limits.of<U>() && size.requests.of<U>() > size.limits.of<U>()) {
      refusal = Cut{container, U::resource, Reason::limit_range, "the request would be above the default limit"};
    }
    for (const LimitRangeItem& rule : rules) {
      if (const auto problem = rule.whole_pod == container.empty() ? violation<U>(size, rule) : std::nullopt) {
        refusal = Cut{container, U::resource, Reason::limit_range, *problem};
      }
    }
  });
  return refusal;
}

}  // namespace

void bound_requests_by_limit_range(Draft& draft) {
  for (const LimitRangeItem& rule : draft.in.terms.limit_ranges) {
    if (!rule.whole_pod) {
      draft.for_each_slot([&](auto& slot) { bound_request(draft, slot, rule); });
    }
  }
  for (const LimitRangeItem& rule : draft.in.terms.limit_ranges) {
    if (rule.whole_pod) {
      for_each_resource([&]<Unit U>(U) { reach_pod_request<U>(draft, rule); });
    }
  }
}

void bound_limits_by_limit_range(Draft& draft) {
  draft.for_each_slot([&](auto& slot) { bound_limit(draft, slot); });
  for (const LimitRangeItem& rule : draft.in.terms.limit_ranges) {
    if (rule.whole_pod) {
      for_each_resource([&]<Unit U>(U) { reach_pod_limit<U>(draft, rule); });
      cap_limits(draft, pod_ratio_ceiling(draft.pod, rule));
    }
  }
}

void add_limit_range_ceilings(const Inputs& in, std::vector<Ceiling>& ceilings) {
  for (const LimitRangeItem& rule : in.terms.limit_ranges) {
    if (rule.whole_pod) {
      ceilings.push_back(on_containers({Reason::limit_range, "a LimitRange", {rule.max, rule.max}, Keeps::nothing},
                                       in.terms.pod, injected_later(in)));
    }
  }
}

std::optional<Cut> limit_range_refusal(const Pod& pod, std::span<const LimitRangeItem> rules) {
  for (const Container& container : pod.containers) {
    if (std::optional<Cut> refusal = refusal_of(container.name, container.resources, rules)) {
      return refusal;
    }
  }
  return rules.empty() ? std::nullopt : refusal_of("", seen_by_limit_range(pod), rules);
}

}  // namespace snug::fitting
