#include "updater/standing.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/sizes.h"
#include "updater/rules/rules.h"

namespace snug {
namespace {

using namespace planning;

void add(Plan& plan, Hold hold) {
  if (std::ranges::none_of(plan.holds,
                           [&](const Hold& each) { return each.reason == hold.reason && each.pod == hold.pod; })) {
    plan.holds.push_back(std::move(hold));
  }
}

void report_floors(Plan& plan, const Vpa& vpa, const ByName<Floor>& floors, const std::string& pod, Time now) {
  for (const auto& [container, advice] : vpa.recommendation) {
    const Resources& floor = floor_of(floors, container, now);
    if (exceeds(floor, {.requests = advice.target})) {
      add(plan, {Reason::floor, pod, "at least " + to_string(Sizes{{container, floor}})});
    }
  }
}

void report_restarts(Plan& plan, const WorkloadRecord& record) {
  for (const auto& [container, verdicts] : record.verdicts) {
    for (const Resource resource : {Resource::cpu, Resource::memory}) {
      if (of(verdicts, resource) == Verdict::restarts) {
        add(plan, held(Reason::restarts_on_resize,
                       fmt::format("{} restarted when its {} changed", container, name_of(resource))));
      }
    }
  }
}

}  // namespace

void add_standing_holds(Plan& plan, const Workload& workload, const UpdaterSettings& settings, Time now) {
  const Vpa& vpa = *workload.vpa;
  const WorkloadRecord& record = plan.record ? *plan.record : vpa.record;
  if (!vpa.record_problem.empty()) {
    add(plan, held(Reason::state_unreadable, vpa.record_problem));
  }
  if (!updates_pods(vpa)) {
    return;
  }
  if (is_paused(workload, now)) {
    add(plan, held(Reason::paused));
  }
  report_restarts(plan, record);
  report_floors(plan, vpa, record.floors, "", now);
  for (const Member& member : workload.members) {
    const Pod& pod = *member.pod;
    if (!is_live(pod)) {
      continue;
    }
    report_floors(plan, vpa, pod.record.floors, pod.key.name, now);
    if (!resizes_pods(vpa) && !is_on_target(workload, member, now) &&
        !may_be_worth_disrupting(workload, member, settings, now)) {
      add(plan, held(Reason::within_bounds));
    }
  }
}

}  // namespace snug
