#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "model/object.h"
#include "model/usage.h"

namespace snug {

/// What a kubelet reported of one container. All but memory and the start count up from that start.
struct ContainerReading {
  std::optional<Time> at;
  std::optional<Time> started;
  std::optional<double> cpu_seconds;
  std::optional<double> memory_bytes;
  std::optional<double> periods;
  std::optional<double> throttled_periods;
  std::optional<Time> periods_at;
};

/// By pod and container name.
using Readings = std::map<std::pair<Key, std::string>, ContainerReading>;

/// Take one line of `/metrics/resource` and of `/metrics/cadvisor`. Lines of no use, or malformed, change nothing.
void read_resource_line(std::string_view line, Time now, Readings& readings);
void read_cadvisor_line(std::string_view line, Readings& readings);

/// Turns one container's counters into rates.
class ContainerMeter {
 public:
  /// A reading that is no newer than the last gives the same sample again. CPU is missing until there are two
  /// readings, unless the container has just started.
  UsageSample update(const ContainerReading& reading);

 private:
  ContainerReading last_;
  UsageSample sample_;
};

}  // namespace snug
