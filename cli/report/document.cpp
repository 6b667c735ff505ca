#include <functional>

#include "cli/report/columns.h"
#include "cli/report/views.h"

namespace snug::report {
namespace {

using output::Value;

/// `members`, and then the figures.
Value with_figures(Value::Members members, const Figures& figures, const Prices& prices) {
  Value::Members costs;
  const auto add = [&](std::string_view name, const Totals& amounts, bool known) {
    members.emplace_back(name, known ? Value(amounts) : Value());
    costs.emplace_back(name, known ? Value(prices.of(amounts)) : Value());
  };
  members.emplace_back("pods", figures.pods);
  members.emplace_back("used", figures.used);
  add("template", figures.from_template, true);
  add("requested", figures.requested, true);
  add("forecast", figures.forecast, figures.sized > 0);
  add("target", figures.target, figures.sized > 0);
  add("waste", figures.waste, figures.sized > 0);
  add("short", figures.shortfall, figures.sized > 0);
  add("freed", figures.freed, true);
  members.emplace_back("cost", prices.given() ? Value::object(costs) : Value());
  return Value::object(members);
}

Value of_container(const ContainerSize& container) {
  return Value::object({{"name", container.name},
                        {"requests", container.size.requests},
                        {"limits", container.size.limits},
                        {"original", container.from_template.requests},
                        {"template", container.from_template},
                        {"forecast", container.forecast},
                        {"target", container.target}});
}

Value of_heavy_node(const OnHeavyNode& heavy) {
  return Value::object(
      {{"node", heavy.node}, {"container", heavy.container}, {"size", heavy.size}, {"forecast", heavy.forecast}});
}

Value of_kept(const std::pair<const Reason, Totals>& kept) {
  return Value::object(
      {{"reason", text_of(kept.first).name}, {"waste", kept.second}, {"fix", how_to_free(kept.first)}});
}

Value of_readiness(const Readiness& readiness) {
  return Value::object({{"ready", readiness.waits_for.empty()},
                        {"inPlace", readiness.in_place},
                        {"waitsFor", Value::list(readiness.waits_for, std::identity{})}});
}

Value of_entry(const Entry& entry, const Prices& prices) {
  const Risk& risk = entry.risk;
  return with_figures({{"namespace", entry.ns},
                       {"kind", entry.workload.kind},
                       {"name", entry.workload.name},
                       {"vpa", Value::or_null(entry.vpa)},
                       {"mode", Value::or_null(entry.mode)},
                       {"targetFrom", Value::or_null(entry.source)},
                       {"group", entry.group},
                       {"risk", Value::object({{"signs", Value::list(describe(risk), std::identity{})},
                                               {"oomKills", risk.kills},
                                               {"cpuShareOfLimit", risk.share_of_limit.cpu},
                                               {"memoryShareOfLimit", risk.share_of_limit.memory}})},
                       {"turnOn", entry.readiness ? of_readiness(*entry.readiness) : Value()},
                       {"kept", Value::list(entry.kept, of_kept)},
                       {"run", entry.run ? with_figures({}, *entry.run, prices) : Value()},
                       {"messages", Value::list(entry.messages, std::identity{})},
                       {"containers", Value::list(entry.containers, of_container)},
                       {"heavyNodes", Value::list(entry.heavy_nodes, of_heavy_node)}},
                      entry.figures, prices);
}

}  // namespace

Value as_document(const Report& report, const inspect::Snapshot& snapshot) {
  const Prices& prices = report.rules.prices;
  const auto of_group = [&](const auto& group) {
    return with_figures({{"name", group.first}, {"workloads", group.second.workloads}}, group.second, prices);
  };
  return Value::object(
      {{"time", snapshot.now},
       {"items", Value::list(report.entries, [&](const Entry& entry) { return of_entry(entry, prices); })},
       {"groups", Value::list(report.groups, of_group)},
       {"total", with_figures({{"workloads", report.total.workloads}}, report.total, prices)},
       {"warnings", Value::list(snapshot.warnings, std::identity{})}});
}

}  // namespace snug::report
