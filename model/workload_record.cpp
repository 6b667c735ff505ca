#include "model/workload_record.h"

#include <algorithm>

namespace snug {

ByName<Amounts> with_floors(ByName<Amounts> targets, const ByName<Floor>& floors, Time now) {
  for (const auto& entry : floors) {
    const auto target = targets.find(entry.first);
    if (target == targets.end() || entry.second.until <= now) {
      continue;
    }
    for_each_resource([&]<Unit U>(U) {
      if (auto& wanted = target->second.of<U>()) {
        wanted = std::max(wanted, entry.second.size.requests.of<U>());
      }
    });
  }
  return targets;
}

}  // namespace snug
