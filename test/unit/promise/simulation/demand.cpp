#include "test/unit/promise/simulation/demand.h"

#include <algorithm>

namespace snug::promise {
namespace {

std::int64_t hours_run(const Activity& activity, Time now) { return (hour_of(now) - hour_of(activity.since)) / 1h; }

}  // namespace

Totals need_of(const Scenario& scenario, const Activity& activity, Time now) {
  const Program& program = scenario.programs[activity.container];
  const Totals& full = activity.release.needs[activity.container];
  // A Job's input is fixed when it begins, however often it is tried.
  const Time input = scenario.cron_job ? activity.began : now;
  const int load = scenario.loads.at((input - day_one + longest_past) / 1h) * scenario.replicas / activity.replicas;
  Totals need{std::max(percent_of(full.cpu, load), 1_m),
              percent_of(full.memory, 100 - program.memory_swing + program.memory_swing * load / 100)};
  need.memory += program.leak * hours_run(activity, now) + (input >= program.volume_filled ? program.volume : 0_B);
  if (scenario.cron_job && now < loads_data_at(*scenario.cron_job, activity.since)) {
    return {percent_of(need.cpu, 10), percent_of(need.memory, 10)};
  }
  return need;
}

Totals use_of(const Scenario& scenario, const Activity& activity, const Amounts& limits, Time now) {
  constexpr std::int64_t hours_to_read_all = 12;
  const Totals need = need_of(scenario, activity, now);
  const Bytes cache = scenario.programs[activity.container].cache;
  const Bytes room = limits.memory ? percent_of(*limits.memory, 99) : need.memory + cache * hours_to_read_all;
  const Bytes used = std::max(need.memory, std::min(need.memory + cache * (hours_run(activity, now) + 1), room));
  return {std::min(need.cpu, limits.cpu.value_or(need.cpu)), std::min(used, limits.memory.value_or(used))};
}

Time loads_data_at(const CronJob& job, Time since) { return since + job.run_time * 7 / 10; }

Duration time_to_start(const Program& program, std::optional<Millicores> limit) {
  return limit && *limit < program.start_up_cpu ? program.start_up_time * program.start_up_cpu.count() / limit->count()
                                                : program.start_up_time;
}

}  // namespace snug::promise
