#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/report/subjects.h"

namespace snug::report {

/// Sums over containers and live pods.
struct Figures {
  int workloads = 0;
  int sized = 0;  ///< The workloads that have a target.
  int pods = 0;
  Totals requested;
  Totals target;     ///< What has none counts with its request.
  Totals waste;      ///< Requests above their targets.
  Totals shortfall;  ///< Targets above their requests.
  Totals freed;      ///< The requests before snug, less those now. Increases count against it.
  Amounts used;

  Figures& operator+=(const Figures& other);
};

struct Risk {
  static constexpr double near_limit = 0.9;

  int kills = 0;  ///< Containers that were OOM-killed in the last day.
  PerResource<double> share_of_limit;
  bool lacks_request = false;
  bool below_bounds = false;
};

/// Worst first. Empty if there is no risk.
std::vector<std::string> describe(const Risk& risk);

/// One container of the newest pod.
struct ContainerSize {
  std::string name;
  Resources size;
  Amounts original;
  Amounts target;
  Week usage;
};

/// One workload's line in the report.
struct Entry {
  std::string ns;
  OwnerRef workload;
  std::string vpa;  ///< Empty if it has none, and so is `mode`.
  std::string mode;
  std::string source;  ///< Of the target: `VPA`, `Prometheus` or nothing.
  std::string group;
  Figures figures;
  Risk risk;
  std::vector<ContainerSize> containers;
  std::vector<std::string> messages;  ///< What the VPA's conditions say.
};

Entry measure(const inspect::Snapshot& snapshot, const Subject& subject);

}  // namespace snug::report
