#include <fmt/format.h>

#include "model/quantity.h"
#include "test/unit/promise/simulation/scenario.h"

namespace snug::promise {
namespace {

std::string in_words(const Totals& amounts) {
  return fmt::format("{}m and {}Mi", amounts.cpu.count(), amounts.memory.count() >> 20);
}

std::string in_words(const Program& program) {
  const Container& container = program.container;
  std::string text = fmt::format("{}: {}% of its memory follows the load", container.name, program.memory_swing);
  const auto add = [&](Bytes amount, const std::string& what) {
    text += amount > 0_B ? fmt::format("; {}Mi {}", amount.count() >> 20, what) : "";
  };
  add(program.leak, "leak an hour");
  add(program.cache, "of page cache an hour");
  add(program.start_up_memory, "to start");
  add(program.volume, "in a volume from " + clock_time(program.volume_filled));
  if (container.has_liveness_probe) {
    text +=
        fmt::format("; probed, and starts in {}s with {}", program.start_up_time / 1s, to_string(program.start_up_cpu));
  }
  text += container.restarts_on_resize.cpu ? "; restarts for CPU" : "";
  text += container.restarts_on_resize.memory ? "; restarts for memory" : "";
  return text + "\n";
}

std::string fleet_in_words(const Fleet& fleet) {
  return fmt::format("{}{} nodes of {}, each with a tenant of {}; priority {}; a new node takes {} s\n", fleet.nodes,
                     fleet.packed ? " packed" : "", in_words(fleet.node), in_words(fleet.tenant), fleet.priority,
                     fleet.node_takes / 1s);
}

std::string constraints_in_words(const Scenario& scenario) {
  std::string text = fleet_in_words(scenario.fleet);
  if (const auto& hpa = scenario.hpa) {
    text += fmt::format("HPA from {}: {}% of {}, up to {} replicas\n", clock_time(std::max(hpa->since, day_one)),
                        hpa->utilisation, name_of(hpa->resource), hpa->max_replicas);
  }
  if (scenario.max_unavailable) {
    text += fmt::format("PDB: maxUnavailable {}\n", *scenario.max_unavailable);
  }
  for (const LimitRangeItem& item : scenario.limit_ranges) {
    text += fmt::format("LimitRange for a {}: min/max {}; ratios in thousandths {} and {}\n",
                        item.whole_pod ? "pod" : "container", to_string(Resources{item.min, item.max}),
                        item.max_ratio_milli.cpu.value_or(0), item.max_ratio_milli.memory.value_or(0));
  }
  if (scenario.quota) {
    text += fmt::format("Quota: {}\n", to_string(*scenario.quota));
  }
  if (scenario.policy) {
    text +=
        fmt::format("Policy: a memory request of at most {}, a ratio of at most {}\n",
                    to_string(scenario.policy->most_request.value_or(0_B)), scenario.policy->most_ratio.value_or(0));
  }
  if (scenario.neighbour) {
    text += fmt::format("Neighbour: {} of {}\n", scenario.neighbour->replicas, to_string(scenario.neighbour->pod));
  }
  return text;
}

}  // namespace

std::string clock_time(Time time) {
  const auto midnight = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::hh_mm_ss clock(time - midnight);
  return fmt::format("day {} {:02}:{:02}:{:02}", (midnight - day_one) / 24h + 1, clock.hours().count(),
                     clock.minutes().count(), clock.seconds().count());
}

std::string describe(const Scenario& scenario) {
  const auto& job = scenario.cron_job;
  std::string text = job ? fmt::format("A CronJob of {} pods, {} min every {} h", scenario.replicas,
                                       job->run_time / 1min, job->period / 1h)
                         : fmt::format("A Deployment of {} pods, surge {}", scenario.replicas, scenario.surge);
  text += fmt::format(", in mode {}, with {} h of history\n", name_of(scenario.mode), scenario.past / 1h);
  for (const Program& program : scenario.programs) {
    text += in_words(program);
  }
  for (const Release& release : scenario.releases) {
    for (std::size_t i = 0; i < release.needs.size(); ++i) {
      text += fmt::format("From {}, {} has {} and needs up to {}\n", clock_time(std::max(release.at, day_one)),
                          scenario.programs[i].container.name, to_string(template_size(scenario, release, i)),
                          in_words(release.needs[i]));
    }
  }
  return text + constraints_in_words(scenario);
}

}  // namespace snug::promise
