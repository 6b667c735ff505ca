#include "updater/records.h"

#include <algorithm>
#include <array>
#include <functional>

#include "model/sizes.h"

namespace snug::planning {
namespace {

/// Of routine changes, and as many of those that mattered.
constexpr std::ptrdiff_t changes_kept = 10;

bool mattered(const PastChange& change) {
  using enum Reason;
  constexpr std::array reasons{
      oom_killed, quick_oom, near_limit, raise_ineffective, harm_after_decrease, unschedulable, trouble_below_template,
      restoring};
  return std::ranges::count(reasons, change.reason) > 0;
}

/// The oldest of the most frequent reason goes, so that a restore of many pods leaves the record of a kill.
void drop_one_that_mattered(std::vector<PastChange>& changes) {
  changes.erase(std::ranges::max_element(changes, {}, [&](const PastChange& each) {
    return mattered(each) ? std::ranges::count(changes, each.reason, &PastChange::reason) : 0;
  }));
}

}  // namespace

void raise_floor(ByName<Floor>& floors, const std::string& container, const Resources& size, Reason reason,
                 Time until) {
  Floor& floor = floors[container];
  floor = {.size = highest(floor.size, size), .until = until, .reason = reason};
}

void log_change(WorkloadRecord& record, PastChange change) {
  auto& changes = record.changes;
  if (std::ranges::any_of(changes,
                          [&](const PastChange& each) { return each.at == change.at && each.pod == change.pod; })) {
    return;
  }
  const Sizes changed = difference(change.from, change.to);
  for (Sizes* sizes : {&change.from, &change.to}) {
    std::erase_if(*sizes, [&](const auto& entry) { return !changed.contains(entry.first); });
  }
  changes.insert(std::ranges::upper_bound(changes, change.at, {}, &PastChange::at), std::move(change));
  while (std::ranges::count_if(changes, std::not_fn(mattered)) > changes_kept) {
    changes.erase(std::ranges::find_if_not(changes, mattered));
  }
  while (std::ranges::count_if(changes, mattered) > changes_kept) {
    drop_one_that_mattered(changes);
  }
}

void watch_decreases(Resize& resize, const std::optional<Resize>& previous, const Sizes& to, Time now) {
  if (previous && now < previous->watch_until) {
    resize.good = previous->good;
    resize.watch_until = previous->watch_until;
  }
  for (const auto& [name, size] : resize.from) {
    for (const Resource resource : {Resource::cpu, Resource::memory}) {
      if (const Resources had = part_of(size, resource); exceeds(had, size_of(to, name))) {
        resize.good[name] = overlaid(size_of(resize.good, name), had);
        resize.watch_until = Time{};
      }
    }
  }
}

bool restarted_since(const Resize& resize, const Container& container) {
  const int* before = find_in(resize.restart_counts, container.name);
  return before != nullptr && container.status.restart_count > *before;
}

}  // namespace snug::planning
