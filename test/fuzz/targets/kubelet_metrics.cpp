#include <algorithm>
#include <ranges>

#include "cluster/usage/kubelet_scrape.h"
#include "test/fuzz/fuzz.h"

/// Each line is one more scrape, so that the meter sees counters move every way.
void snug::fuzz::try_input(std::string_view input) {
  Readings readings;
  ContainerMeter meter;
  while (!input.empty()) {
    const std::string_view line = input.substr(0, input.find('\n'));
    input.remove_prefix(std::min(line.size() + 1, input.size()));
    read_resource_line(line, noon, readings);
    read_cadvisor_line(line, readings);
    if (!readings.empty()) {
      const UsageSample sample = meter.update(readings.begin()->second);
      require(sample.used.cpu.value_or(0_m) >= 0_m && sample.used.memory.value_or(0_B) >= 0_B);
    }
  }
}
