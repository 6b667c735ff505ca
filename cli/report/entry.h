#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/report/readiness.h"
#include "cli/report/subjects.h"

namespace snug::report {

/// Sums over containers and live pods.
struct Figures {
  int workloads = 0;
  int sized = 0;  ///< The workloads that have a target.
  int pods = 0;
  Totals from_template;
  Totals requested;
  Totals forecast;   ///< What snug would apply.
  Totals target;     ///< What the containers need. One without a target counts with its request.
  Totals waste;      ///< Requests above what is needed.
  Totals shortfall;  ///< Needs above their requests.
  Totals freed;      ///< The templates' requests, less those now. Increases count against it.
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

/// One container of the newest ordinary pod, or with no pod, of the next.
struct ContainerSize {
  std::string name;
  Resources size;
  Resources from_template;
  Resources forecast;
  Amounts target;
  Week usage;
};

/// One container of a DaemonSet's pod that has a size of its own.
struct OnHeavyNode {
  std::string node;
  std::string container;
  Resources size;
  Resources forecast;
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
  std::optional<Figures> run;          ///< For a CronJob between runs. It counts in no total.
  std::map<Reason, Totals> kept;       ///< The part of the waste that the forecast leaves, by what keeps it.
  std::optional<Readiness> readiness;  ///< In mode Off, or with a target but no VPA.
  Risk risk;
  std::vector<ContainerSize> containers;
  std::vector<OnHeavyNode> heavy_nodes;
  std::vector<std::string> messages;  ///< What the VPA's conditions say.

  /// For its row.
  const Figures& shown() const { return run ? *run : figures; }
  bool is_ready() const { return readiness && readiness->waits_for.empty(); }
};

Entry measure(const inspect::Snapshot& snapshot, const Subject& subject);

}  // namespace snug::report
