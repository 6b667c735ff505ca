#include "updater/plan.h"

#include "updater/arbiter/arbiter.h"
#include "updater/rules/rules.h"
#include "updater/view/view.h"

namespace snug {

Plan plan(const Workload& workload, const Budget& budget, const UpdaterSettings& settings, Time now) {
  // Records and PDB entries keep whole seconds.
  const planning::View view = planning::view_of(workload, settings, std::chrono::floor<std::chrono::seconds>(now));
  return planning::arbitrate(view, planning::propose(view), budget);
}

bool has_leftovers(const Pod& pod) {
  return is_live(pod) && !pod.record.original.empty() &&
         (planning::is_boosted(pod) || !pod.record.followed.empty() || !pod.record.followed_memory.empty());
}

}  // namespace snug
