#include <fmt/format.h>

#include <algorithm>

#include "model/fit/rules.h"
#include "model/own_size.h"
#include "model/quantity.h"
#include "model/resize_cost.h"

/// What keeps a limit from falling, under every rule. None of it raises one.
namespace snug::fitting {
namespace {

/// Other replicas' use counts, but does not stand in for a running pod's own.
std::optional<Bytes> memory_in_use(const Container& container, const Inputs& in) {
  const std::optional<Bytes> by_any = observed_of(in.terms.vpa, container.name).last_hour.memory;
  if (!in.running()) {
    return by_any;
  }
  const RecentMemory* usage = find_in(in.ask->memory, container.name);
  return usage == nullptr ? std::nullopt : std::optional(std::max({usage->latest, usage->peak, by_any.value_or(0_B)}));
}

/// Another recommender tells of no peak, but its target covers one.
Bytes usual_peak(const Container& container, const Terms& terms) {
  return observed_for(terms.vpa, terms.pod, container.name)
      .peak.memory.value_or(or_zero<Bytes>(target_of(terms.vpa, container.name)));
}

/// While a decrease is under way, the old limit is still the one in force.
template <Unit U>
U limit_now(const Slot<U>& slot, const Inputs& in) {
  const auto& in_force = slot.container->status.in_force;
  return std::max(slot.had_limit(), in.running() && in_force ? or_zero<U>(in_force->limits) : U{});
}

template <Unit U>
void keep_limit(Draft& draft, Slot<U>& slot, U least, Reason reason, const auto& detail) {
  // A pod that has no node yet loses nothing at its template's limit, whatever the others use.
  if (draft.in.running() && draft.in.terms.pod.node.empty() && reason != Reason::usage_unknown) {
    least = std::min(least, slot.origin.proven.limits.template of<U>().value_or(least));
  }
  slot.least_limit = std::max(slot.least_limit, least);
  if (least > limit_of(slot)) {
    draft.cut(slot, reason, detail());
  }
}

template <Unit U>
void keep_whole_limit(Draft& draft, Slot<U>& slot, Reason reason) {
  keep_limit(draft, slot, slot.had_limit(), reason, [&] { return "the limit stays at " + to_text(slot.had_limit()); });
}

template <Unit U>
void keep_where_a_fall_is_blind(Draft& draft, Slot<U>& slot) {
  const Pod& pod = draft.in.terms.pod;
  if (!slot.origin.known.template of<U>()) {
    keep_whole_limit(draft, slot, Reason::template_unknown);
  }
  if (draft.in.running() && !pod.node.empty() &&
      (is_owned_by(pod, "batch", "Job") || !is_restarted(pod, *slot.container))) {
    keep_whole_limit(draft, slot, Reason::cannot_restart);
  }
}

void stay_above_use(Draft& draft, Slot<Bytes>& slot) {
  const Inputs& in = draft.in;
  const std::optional<Bytes> used = memory_in_use(*slot.container, in);
  if (used) {
    keep_limit(draft, slot, std::min(safe_limit(*used), limit_now(slot, in)), Reason::memory_in_use,
               [&] { return to_text(*used) + " in use"; });
  } else if (in.running()) {
    keep_whole_limit(draft, slot, Reason::usage_unknown);
  }
  if (const Bytes volumes = slot.container->memory_volumes; volumes > 0_B) {
    const Bytes full = std::max(used.value_or(0_B), usual_peak(*slot.container, in.terms)) + volumes;
    keep_limit(draft, slot, std::min(safe_limit(full), slot.had_limit()), Reason::memory_volume, [&] {
      return volumes == Bytes::max() ? "a volume has no sizeLimit" : "its volumes may hold " + to_text(volumes);
    });
  }
}

/// A JVM's or a Go program's working set says little about what it may still commit.
void stay_above_runtime(Draft& draft, Slot<Bytes>& slot) {
  const Runtime& runtime = slot.container->runtime;
  const std::optional<Bytes> declared = declared_memory(runtime);
  if (!declared && !runtime.jvm) {
    return;
  }
  const Bytes needed = declared.value_or(or_zero<Bytes>(slot.origin.proven.limits));
  keep_limit(draft, slot, std::min(needed, slot.had_limit()), Reason::runtime_memory, [&] {
    return declared ? "its runtime may use " + to_text(needed) : "a JVM with no visible heap size keeps its limit";
  });
  if (slot.facts.rule == LimitRule::proportional) {
    const Bytes most_request = slot.facts.max_allowed.value_or(Bytes::max());
    const Bytes most = slot.tied ? most_request : limit_for(most_request, slot.facts);
    slot.wished_limit = std::max(slot.wished_limit, std::min(needed, most));
  }
}

/// Under `Proportional`, a request that equals its limit stays with it. The room that a limit keeps above use need not
/// be reserved on the node as well, though.
void keep_request_with_limit(const Inputs& in, Slot<Bytes>& slot) {
  const LimitFacts<Bytes>& facts = slot.facts;
  if (facts.rule != LimitRule::proportional || slot.under_hpa || facts.template_request != facts.template_limit) {
    return;
  }
  const std::optional<Bytes> used = memory_in_use(*slot.container, in);
  const Bytes least = used && slot.request() >= *used ? 0_B : std::min(slot.least_limit, slot.had_request());
  slot.request() = std::max(slot.request(), std::min({least, facts.max_allowed.value_or(least), slot.most_request}));
}

std::optional<std::string> harm_to(const Container& given, const Container& resized, const Inputs& in) {
  if (given.kind == ContainerKind::init && given.resources != resized.resources) {
    return "a default would change an init container, which cannot be resized";
  }
  const std::optional<Bytes> limit = resized.resources.limits.memory;
  if (given.resources.limits.memory || !limit) {
    return std::nullopt;
  }
  const std::optional<Bytes> used = memory_in_use(given, in);
  const bool unknown = !used || (given.runtime.jvm && !declared_memory(given.runtime));
  if (unknown || safe_limit(*used) > *limit || declared_memory(given.runtime) > limit) {
    return fmt::format("any resize would give it the default limit of {}, which may be too low", to_text(*limit));
  }
  return std::nullopt;
}

}  // namespace

void keep_limit_safe(Draft& draft, Slot<Millicores>& slot) {
  const Inputs& in = draft.in;
  keep_where_a_fall_is_blind(draft, slot);
  if (in.running() && !in.terms.pod.node.empty() &&
      needs_restart_to_lower_limit(*slot.container, Resource::cpu, in.terms.record)) {
    keep_whole_limit(draft, slot, Reason::limit_read_at_start);
  }
  std::optional<Millicores> used = observed_of(in.terms.vpa, slot.container->name).last_hour.cpu;
  if (const Millicores* seen = in.running() ? find_in(in.ask->cpu_peaks, slot.container->name) : nullptr) {
    used = std::max(used, std::optional(*seen));
  }
  if (used) {
    keep_limit(draft, slot, std::min(safe_limit(*used), slot.had_limit()), Reason::cpu_in_use,
               [&] { return "a replica used " + to_text(*used); });
  } else if (in.running() && !in.terms.pod.node.empty()) {
    keep_whole_limit(draft, slot, Reason::usage_unknown);
  }
}

void keep_limit_safe(Draft& draft, Slot<Bytes>& slot) {
  keep_where_a_fall_is_blind(draft, slot);
  stay_above_use(draft, slot);
  stay_above_runtime(draft, slot);
  keep_request_with_limit(draft.in, slot);
}

std::optional<Cut> harm_of_defaults(const Pod& resized, const Inputs& in) {
  for (std::size_t i = 0; i < resized.containers.size(); ++i) {
    if (std::optional<std::string> harm = harm_to(in.terms.pod.containers[i], resized.containers[i], in)) {
      return Cut{resized.containers[i].name, std::nullopt, Reason::limit_range_defaults, std::move(*harm)};
    }
  }
  return std::nullopt;
}

}  // namespace snug::fitting
