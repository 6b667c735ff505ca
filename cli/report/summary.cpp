#include "cli/report/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "cli/output/text.h"
#include "cli/report/columns.h"
#include "model/turned_on.h"
#include "recommender/estimate.h"

namespace snug::report {
namespace {

/// Without prices, a core counts as much as 4 GiB, as on a general-purpose node.
double weight_of(const Totals& amounts, const Prices& prices) {
  return (prices.given() ? prices : Prices{.core = 4, .gib = 1}).of(amounts);
}

auto severity_of(const Entry& entry, const Prices& prices) {
  const Risk& risk = entry.risk;
  const auto if_near = [](double share) { return share >= Risk::near_limit ? share : 0; };
  return std::tuple(risk.kills, if_near(risk.share_of_limit.memory), if_near(risk.share_of_limit.cpu),
                    risk.below_bounds, risk.lacks_request, weight_of(entry.figures.shortfall, prices));
}

/// Ties go by name.
bool comes_before(const Entry& a, const Entry& b, Order order, const Prices& prices) {
  if (order == Order::waste) {
    const double first = weight_of(a.figures.waste, prices);
    const double second = weight_of(b.figures.waste, prices);
    if (first != second) {
      return first > second;
    }
  } else if (order == Order::risk && severity_of(a, prices) != severity_of(b, prices)) {
    return severity_of(a, prices) > severity_of(b, prices);
  }
  return std::tie(a.ns, a.workload.name, a.workload) < std::tie(b.ns, b.workload.name, b.workload);
}

std::string group_of(const inspect::Snapshot& snapshot, const Subject& subject, const std::string& name) {
  const std::string& ns = subject.vpa.key.ns;
  if (name.empty()) {
    return ns;
  }
  auto value = label(subject.labels, name);
  if (const Namespace* space = snapshot.cache.namespaces.find({.name = ns}); !value && space != nullptr) {
    value = label(space->labels, name);
  }
  return std::string(value.value_or("<none>"));
}

}  // namespace

double Prices::of(const Totals& amounts) const {
  return units_of(amounts.cpu) / units_of(1_cores) * core + units_of(amounts.memory) / units_of(1_Gi) * gib;
}

Report summarise(const inspect::Snapshot& snapshot, const std::vector<Subject>& subjects, const Rules& rules) {
  Report report{.rules = rules};
  std::vector<Entry>& entries = report.entries;
  std::map<std::string, Figures> groups;
  for (const Subject& subject : subjects) {
    Entry& entry = entries.emplace_back(measure(snapshot, subject));
    entry.group = group_of(snapshot, subject, rules.label);
    groups[entry.group] += entry.figures;
    report.total += entry.figures;
  }
  std::ranges::sort(entries,
                    [&](const Entry& a, const Entry& b) { return comes_before(a, b, rules.order, rules.prices); });

  for (std::size_t place = 0; place < entries.size(); ++place) {
    if (!describe(entries[place].risk).empty()) {
      report.at_risk.push_back(place);
    }
  }
  std::ranges::sort(report.at_risk, [&](std::size_t a, std::size_t b) {
    return comes_before(entries[a], entries[b], Order::risk, rules.prices);
  });

  report.groups.assign(groups.begin(), groups.end());
  std::ranges::sort(report.groups, {}, [&](const auto& group) {
    return std::pair(-weight_of(group.second.waste, rules.prices), std::string_view(group.first));
  });
  return report;
}

std::vector<std::string> headlines(const Report& report) {
  const Figures& total = report.total;
  const Prices& prices = report.rules.prices;
  const auto spelt = [&](const Totals& amounts) {
    return describe(amounts) + (prices.given() ? fmt::format(", worth {:.2f}", prices.of(amounts)) : "");
  };
  std::vector<std::string> lines{
      fmt::format("Requested by {}: {}.", output::count_of(total.workloads, "workload"), spelt(total.requested))};
  if (total.sized > 0) {
    lines.push_back(fmt::format("Forecast: {}.", spelt(total.forecast)));
    lines.push_back(fmt::format("Above the targets: {}.", spelt(total.waste)));
    lines.push_back(fmt::format("Short of the targets: {}.", spelt(total.shortfall)));
    lines.push_back(fmt::format("Freed so far, less increases: {}.", spelt(total.freed)));
  }
  if (const auto off = std::ranges::count(report.entries, name_of(UpdateMode::off), &Entry::mode); off > 0) {
    lines.push_back(fmt::format("Ready to be turned on: {} of {} in mode Off. Their forecast is for mode {}.",
                                std::ranges::count_if(report.entries, &Entry::is_ready),
                                output::count_of(off, "workload"), name_of(mode_once_on)));
  }
  if (total.sized < total.workloads) {
    lines.push_back(fmt::format("No target for {}: --prometheus-address sizes from past usage, and -o vpa prints VPAs.",
                                output::count_of(total.workloads - total.sized, "workload")));
  }
  return lines;
}

}  // namespace snug::report
