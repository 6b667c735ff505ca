#include "model/fit.h"

#include <algorithm>

#include "model/fit/rules.h"

namespace snug {
namespace fitting {
namespace {

/// Only what the rules read, as each attempt copies it.
Pod outline_of(const Pod& pod) {
  return {.containers = pod.containers,
          .pod_resources = pod.pod_resources,
          .overhead = pod.overhead,
          .priority_class = pod.priority_class,
          .has_deadline = pod.has_deadline};
}

void set_limits(Draft& draft, const std::vector<Ceiling>& ceilings) {
  put_limits_with_requests(draft);
  keep_limits_inside_pod_resources(draft);
  bound_limits_by_limit_range(draft);
  for (const Ceiling& ceiling : ceilings) {
    cap_limits(draft, ceiling);
  }
}

/// Requests that the ceilings on limits will lower anyway must not take their share of those on requests.
void lower_requests_to_limits(Draft& draft, const std::vector<Ceiling>& ceilings) {
  const std::size_t earlier = draft.cuts.size();
  const Sizes wanted = sizes_of(draft.pod);
  set_limits(draft, ceilings);
  const auto request_stands = [&](const Cut& cut) {
    const Amounts& was = wanted.at(cut.container).requests;
    const Amounts& is = find_container(draft.pod, cut.container)->resources.requests;
    return cut.resource == Resource::cpu ? was.cpu == is.cpu : was.memory == is.memory;
  };
  draft.cuts.erase(
      std::remove_if(draft.cuts.begin() + static_cast<std::ptrdiff_t>(earlier), draft.cuts.end(), request_stands),
      draft.cuts.end());
}

void apply_rules(Draft& draft, PerResource<bool> resources, std::vector<Ceiling>& ceilings) {
  open_slots(draft, resources);
  follow_policy(draft);
  stay_guaranteed(draft);
  follow_limit_rules(draft);

  bound_requests_by_limit_range(draft);
  if (!ceilings.empty()) {
    lower_requests_to_limits(draft, ceilings);
  }
  keep_requests_inside_pod_resources(draft);
  if (std::optional<Ceiling> node = node_ceiling(draft)) {
    ceilings.push_back(std::move(*node));
  }
  for (const Ceiling& ceiling : ceilings) {
    cap_requests(draft, ceiling);
  }
  keep_requests_inside_free_room(draft);
  set_limits(draft, ceilings);

  keep_whole_cores(draft);
  stay_burstable(draft);
  stay_below_fractional_limits(draft);
  report_limits_below_template(draft);
  warn_of_limits_above_nodes(draft);
}

/// Why the API server would refuse the pod, however empty its quotas are.
std::optional<Cut> malformed(const Pod& pod, const Terms& terms, const Surroundings& surroundings) {
  std::optional<Cut> refusal = limit_range_refusal(pod, terms.limit_ranges);
  refusal = refusal ? refusal : pod_resources_refusal(pod);
  return refusal ? refusal : missing_for_quota(pod, surroundings);
}

/// Each rule gives way to the bounds that others set, so it takes a last look to see whether they all hold.
std::optional<Cut> broken_rule(const Draft& draft, const std::vector<Ceiling>& ceilings) {
  const Inputs& in = draft.in;
  if (std::optional<Cut> harm = in.running() ? harm_of_defaults(draft.pod, in) : std::nullopt) {
    return harm;
  }
  if (changes_class(draft)) {
    return Cut{.reason = Reason::qos_class, .detail = "a pod keeps its QoS class"};
  }
  for (const Ceiling& ceiling : ceilings) {
    if (breaks(draft, ceiling)) {
      return Cut{.reason = ceiling.reason, .detail = "the smallest allowed size does not fit " + ceiling.source};
    }
  }
  return malformed(draft.pod, in.terms, in.surroundings);
}

/// Takes over what the slots changed, and none of the defaults around them.
bool take_changes(Draft& draft, Pod& pod) {
  bool changed = false;
  draft.for_each_slot([&]<Unit U>(const Slot<U>& slot) {
    Resources& size = pod.containers[slot.container - draft.pod.containers.data()].resources;
    const Resources had = size;
    size.requests.of<U>() = slot.request();
    if (slot.writes_limit) {
      size.limits.of<U>() = slot.limit();
    } else if (size.limits.of<U>() == U{}) {
      size.limits.of<U>().reset();
    }
    changed = changed || size != had;
  });
  return changed;
}

/// One pass over the rules. Where they cannot hold for both resources, one of them may still change.
bool improve(Pod& pod, std::vector<Cut>& cuts, const Inputs& in) {
  const Pod start = with_defaults(pod, in.terms.limit_ranges);
  std::optional<Cut> broken;
  for (const PerResource<bool> resources : {PerResource<bool>{true, true}, {.memory = true}, {.cpu = true}}) {
    Draft draft(in, start);
    std::vector<Ceiling> ceilings;
    // Quotas go first: once they have cut growth, a LimitRange may have no need to shrink anything.
    add_quota_ceilings(in, ceilings);
    add_limit_range_ceilings(in, ceilings);
    apply_rules(draft, resources, ceilings);

    const bool same =
        std::ranges::equal(draft.pod.containers, start.containers, {}, &Container::resources, &Container::resources);
    if (same && !broken) {
      cuts = std::move(draft.cuts);
      return false;
    }
    if (same) {
      continue;
    }
    if (std::optional<Cut> rule = broken_rule(draft, ceilings)) {
      broken = broken ? broken : rule;
      continue;
    }
    cuts = std::move(draft.cuts);
    if (broken) {
      cuts.push_back(*broken);
    }
    return take_changes(draft, pod);
  }
  cuts = {*broken};
  return false;
}

/// Bounds such as "no more than it has" move with the pod, so after a cut the rules run again until nothing changes.
/// That makes fitting a fitted pod a no-op.
Fit settle(Pod pod, const Inputs& in) {
  // The fraction that a cut to whole cores leaves over may go to the other containers a millicore at a time.
  constexpr int most_passes = 1001;
  Fit fit;
  for (int pass = 0; pass < most_passes; ++pass) {
    if (!improve(pod, fit.cuts, in) || fit.cuts.empty()) {
      break;
    }
  }
  fit.sizes = sizes_of(pod);
  return fit;
}

}  // namespace
}  // namespace fitting

Fit fit_new(const Aims& aims, const Terms& terms, const Surroundings& surroundings) {
  Pod fresh = fitting::outline_of(terms.pod);
  for (Container& container : fresh.containers) {
    container.resources = with_defaults(template_of(container, terms).size, terms.limit_ranges);
  }
  const fitting::Inputs in{aims, terms, surroundings, nullptr};
  const std::vector<Cut> limits_kept = fitting::remove_cpu_limits(fresh, in);
  Fit fit = fitting::settle(std::move(fresh), in);
  fit.cuts.insert(fit.cuts.end(), limits_kept.begin(), limits_kept.end());
  return fit;
}

Fit fit_running(const Ask& ask, const Terms& terms, const Surroundings& surroundings) {
  return fitting::settle(fitting::outline_of(terms.pod), {ask.aims, terms, surroundings, &ask});
}

std::optional<Cut> admission_refusal(const Sizes& sizes, const Terms& terms, const Surroundings& surroundings) {
  const Pod stored = with_defaults(with_sizes(fitting::outline_of(terms.pod), sizes), terms.limit_ranges);
  const std::optional<Cut> refusal = fitting::malformed(stored, terms, surroundings);
  return refusal ? refusal : fitting::over_quota(stored, terms.pod, surroundings);
}

}  // namespace snug
