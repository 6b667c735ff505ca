#include "updater/rules/replacement.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "model/quantity.h"
#include "model/scheduling.h"
#include "model/sizes.h"
#include "updater/view/obstacles.h"

namespace snug::planning {
namespace {

constexpr int any_number = std::numeric_limits<int>::max();

/// Admission knows no pod's use, so it cannot keep a new limit above it.
std::optional<Cut> limit_too_low(const View& view, const PodView& pod, const Container& container, const Resources& has,
                                 const Amounts& limits) {
  const auto too_low = [&](Reason reason, auto used, auto limit) {
    return Cut{.reason = reason,
               .detail = fmt::format("{} uses {}, and would get a limit of {}", container.name, to_text(used),
                                     to_text(limit))};
  };
  if (limits.memory && *limits.memory < has.limits.memory.value_or(Bytes::max())) {
    const RecentMemory* usage = find_in(memory_of(pod.member), container.name);
    if (usage == nullptr) {
      return Cut{.reason = Reason::usage_unknown,
                 .detail = fmt::format("{} would get a memory limit of {}", container.name, to_text(*limits.memory))};
    }
    if (const Bytes used = std::max(usage->latest, usage->peak); safe_limit(used) > whole_mebibytes(*limits.memory)) {
      return too_low(Reason::memory_in_use, used, *limits.memory);
    }
  }
  const Millicores* used = find_in(view.workload.cpu_peaks, container.name);
  if (limits.cpu && limits.cpu < has.limits.cpu && used != nullptr && safe_limit(*used) > *limits.cpu) {
    return too_low(Reason::cpu_in_use, *used, *limits.cpu);
  }
  return std::nullopt;
}

bool loses_floor(const View& view, const PodView& pod, const Sizes& from, const Sizes& sizes) {
  return std::ranges::any_of(changes_between(pod.pod, from, sizes), [&](const Change& each) {
    return exceeds(each.from, each.to) && exceeds(floor_in(pod.record.floors, each.container->name, view.now), each.to);
  });
}

}  // namespace

std::optional<Cut> replacement_is_unsafe(const View& view, const PodView& pod, const Sizes& from, const Sizes& sizes,
                                         Reason reason) {
  if (const auto refusal = admission_refusal(sizes, terms_of(view, pod), surroundings_of(view, pod))) {
    return Cut{.reason = Reason::replacement_refused, .detail = refusal->detail};
  }
  // A pod that keeps dying does so too soon to be measured, and has nothing to lose.
  const bool dying = reason == Reason::raise_ineffective;
  for (const Container& container : pod.pod.containers) {
    const Amounts limits = with_defaults(size_of(sizes, container.name), view.workload.limit_ranges).limits;
    auto why = limit_too_low(view, pod, container, size_of(from, container.name), limits);
    if (why && container.kind != ContainerKind::init && (!dying || why->reason != Reason::usage_unknown)) {
      return why;
    }
  }
  if (!dying && loses_floor(view, pod, from, sizes)) {
    return Cut{.reason = Reason::floor, .detail = "the replacement would lose a recent raise"};
  }
  return std::nullopt;
}

int room_for_replacements(const View& view, const PodView& pod, const Sizes& from, const Sizes& sizes,
                          Remarks& remarks) {
  const Surroundings surroundings = surroundings_of(view, pod);
  const Pod replacement = with_defaults(with_sizes(pod.pod, sizes), view.workload.limit_ranges);
  const Totals has = total_requests(with_sizes(pod.pod, from));
  const Totals each = total_requests(replacement);
  const bool may_wait =
      declared_node_holds(each, pod.pod, surroundings) && may_wait_for_node(each, terms_of(view, pod), surroundings);
  if ((covers(has, each) && inherits_room(pod.pod, surroundings)) || may_wait) {
    return any_number;
  }
  const bool pinned = pinned_to_node(pod.pod.placement);
  const bool turned_away = std::ranges::count(pod.wanted.obstacles, Reason::resize_deferred, &Obstacle::reason) > 0;
  const int enough = pinned ? 1 : view.groups[pod.group].tolerance;
  const Totals least{std::min(has.cpu, each.cpu), std::min(has.memory, each.memory)};
  const auto counts = std::views::iota(1, enough + 1);
  const int most =
      static_cast<int>(std::ranges::partition_point(
                           counts, [&](int pods) { return has_room_for(pods, each, least, pod.pod, surroundings); }) -
                       counts.begin());
  if (most == 0 || (pinned && turned_away)) {
    remarks.hold(pinned ? Reason::pinned_to_node : Reason::no_room,
                 fmt::format("it needs cpu {} and memory {}", to_text(each.cpu), to_text(each.memory)));
    return 0;
  }
  // Each pinned pod has a node of its own.
  return most == enough ? any_number : most;
}

bool is_proven(const View& view, const Sizes& sizes) {
  const Pod* admitted = view.lately_admitted;
  return admitted != nullptr &&
         std::ranges::none_of(changes_between(*admitted, sizes_of(*admitted), sizes), [](const Change& change) {
           const bool boosted = change.resource == Resource::cpu && change.container->before_boost;
           return !boosted && noticeable(change.from, change.to);
         });
}

}  // namespace snug::planning
