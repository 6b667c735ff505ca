#include <fmt/format.h>

#include <algorithm>

#include "model/fit/rules.h"
#include "model/quantity.h"

namespace snug::fitting {
namespace {

/// Most programs start on one thread, so a higher limit would not make them boot faster.
constexpr Millicores enough_to_boot = 1_cores;

/// The limit of which `used` is 85%, in whole MiB.
Bytes safe_limit(Bytes used) { return scale_up(scale_up(used, 100, 85), 1, (1_Mi).count()) * (1_Mi).count(); }

const RecentMemory* usage_of(const Container& container, const Inputs& in) {
  const auto found = in.memory->find(container.name);
  return found == in.memory->end() ? nullptr : &found->second;
}

bool can_shrink_freely(const Container& container, const Inputs& in) {
  return (in.vpa.mode == UpdateMode::in_place || in.vpa.mode == UpdateMode::in_place_or_recreate) &&
         !container.restarts_on_resize.cpu && !in.pod.windows && in.pod.pod_resources == Resources{};
}

void hold_limit(Draft& draft, Slot<Bytes>& slot, Bytes least, Reason reason, std::string detail) {
  slot.least_limit = std::max(slot.least_limit, least);
  if (least > limit_for(slot, slot.request())) {
    draft.cut(slot, reason, std::move(detail));
  }
}

void stay_above_usage(Draft& draft, Slot<Bytes>& slot) {
  const RecentMemory* usage = usage_of(*slot.container, draft.in);
  if (usage == nullptr) {
    hold_limit(draft, slot, slot.had_limit(), Reason::usage_unknown,
               "the limit stays at " + to_string(slot.had_limit()));
    return;
  }
  // While a decrease is under way, the old limit is still the one in force.
  const Bytes in_force = or_zero<Bytes>(resources_in_force(*slot.container).limits);
  const Bytes present = slot.container->status.in_force ? std::max(slot.had_limit(), in_force) : slot.had_limit();
  const Bytes used = std::max(usage->latest, usage->peak);
  hold_limit(draft, slot, std::min(safe_limit(used), present), Reason::memory_in_use, to_string(used) + " in use");
}

/// A JVM's or a Go program's working set says little about what it may still commit.
void stay_above_runtime(Draft& draft, Slot<Bytes>& slot) {
  const Runtime& runtime = slot.container->runtime;
  const std::optional<Bytes> declared = declared_memory(runtime);
  if (!declared && !runtime.jvm) {
    return;
  }
  const Bytes needed = declared.value_or(or_zero<Bytes>(slot.original.limits));
  slot.wished_limit = std::max(slot.wished_limit, needed);
  hold_limit(draft, slot, std::min(needed, slot.had_limit()), Reason::runtime_memory,
             declared ? "its runtime may use " + to_string(needed) : "a JVM with no visible heap size keeps its limit");
}

/// A limit that the workload was harmed below.
void stay_above_harm(const Inputs& in, Slot<Bytes>& slot) {
  if (const auto floor = in.vpa.record.floors.find(slot.container->name);
      floor != in.vpa.record.floors.end() && in.now < floor->second.until) {
    const Bytes limit = or_zero<Bytes>(floor->second.size.limits);
    slot.wished_limit = std::max(slot.wished_limit, in.running() ? std::min(limit, slot.had_limit()) : limit);
  }
}

void reach_limit_floor(const Inputs& in, Slot<Bytes>& slot) {
  if (const auto floor = in.limit_floors.find(slot.container->name); floor != in.limit_floors.end()) {
    slot.wished_limit = std::max(slot.wished_limit, floor->second);
  }
}

/// Then the room that a limit keeps above usage need not be reserved on the node as well.
bool request_covers_usage(const Inputs& in, Slot<Bytes>& slot) {
  const RecentMemory* usage = in.running() ? usage_of(*slot.container, in) : nullptr;
  return usage != nullptr && slot.request() >= std::max(usage->latest, usage->peak);
}

/// No floor lifts a limit past the one that goes with `maxAllowed`. A request that equals its limit rises with it.
void follow_floors(Draft& draft, Slot<Bytes>& slot) {
  const std::optional<Bytes> most = slot.policy->max_allowed.memory;
  const Bytes most_limit = most ? limit_for(slot, *most) : Bytes::max();
  if (slot.wished_limit > std::max(most_limit, slot.least_limit)) {
    draft.cut(slot, Reason::max_allowed,
              fmt::format("a limit of {} wanted, {} allowed", to_string(slot.wished_limit), to_string(most_limit)));
  }
  slot.wished_limit = std::min(slot.wished_limit, most_limit);

  if (slot.tied || slot.original.requests.memory == slot.original.limits.memory) {
    const Bytes floor = std::max(slot.wished_limit, request_covers_usage(draft.in, slot) ? 0_B : slot.least_limit);
    slot.request() = std::max(slot.request(), std::min({floor, most.value_or(floor), slot.most_request}));
  }
  if (slot.tied) {
    slot.least_request = std::max(slot.least_request, slot.least_limit);
    slot.request() = std::max(slot.request(), slot.least_request);
  }
}

std::optional<std::string> harm_to(const Container& given, const Container& resized, const Inputs& in) {
  if (given.kind == ContainerKind::init && given.resources != resized.resources) {
    return "a default would change an init container, which cannot be resized";
  }
  const std::optional<Bytes> limit = resized.resources.limits.memory;
  if (given.resources.limits.memory || !limit) {
    return std::nullopt;
  }
  const RecentMemory* usage = usage_of(given, in);
  const bool unknown = usage == nullptr || (given.runtime.jvm && !declared_memory(given.runtime));
  if (unknown || safe_limit(std::max(usage->latest, usage->peak)) > *limit || declared_memory(given.runtime) > limit) {
    return fmt::format("any resize would give it the default limit of {}, which may be too low", to_string(*limit));
  }
  return std::nullopt;
}

}  // namespace

/// A probe kills a container that boots too slowly, and steady usage says nothing of the boot. So where shrinking later
/// is free, it starts as its template would have it.
void leave_cpu_to_boot(Draft& draft) {
  const Inputs& in = draft.in;
  for (const Slot<Millicores>& slot : draft.slots.cpu) {
    if (in.running() || !slot.container->has_liveness_probe || !slot.writes_limit ||
        !can_shrink_freely(*slot.container, in) ||
        scaled_by_hpa(slot.container->name, Resource::cpu, in.vpa, in.surroundings, in.now)) {
      continue;
    }
    const Millicores limit = or_zero<Millicores>(slot.original.limits);
    const Millicores boot =
        scale_up(or_zero<Millicores>(slot.original.requests), std::min(limit, enough_to_boot).count(), limit.count());
    if (slot.request() < boot) {
      draft.cut(slot, Reason::startup_cpu, fmt::format("it starts with {}, and shrinks once Ready", to_string(boot)));
      slot.request() = boot;
    }
  }
}

void set_memory_floors(Draft& draft) {
  for (Slot<Bytes>& slot : draft.slots.memory) {
    if (!slot.writes_limit) {
      continue;
    }
    if (draft.in.running()) {
      stay_above_usage(draft, slot);
    }
    stay_above_runtime(draft, slot);
    stay_above_harm(draft.in, slot);
    reach_limit_floor(draft.in, slot);
    follow_floors(draft, slot);
  }
}

std::optional<Cut> harm_of_defaults(const Pod& resized, const Inputs& in) {
  for (std::size_t i = 0; i < resized.containers.size(); ++i) {
    if (std::optional<std::string> harm = harm_to(in.pod.containers[i], resized.containers[i], in)) {
      return Cut{resized.containers[i].name, std::nullopt, Reason::limit_range_defaults, std::move(*harm)};
    }
  }
  return std::nullopt;
}

}  // namespace snug::fitting
