#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>
#include <set>

#include "cli/output/text.h"
#include "cli/report/columns.h"
#include "cli/report/views.h"

namespace snug::report {
namespace {

using output::Row;
using output::Style;

output::Cell title(std::string_view text, bool right_aligned = false) {
  std::string upper(text);
  std::ranges::transform(upper, upper.begin(), [](unsigned char c) { return std::toupper(c); });
  return {upper, Style::strong, right_aligned};
}

/// Two rows, with each subject over the first of its columns.
std::vector<Row> header(Row titles, const std::vector<Column>& columns) {
  titles.push_back(title("pods", true));
  Row subjects(titles.size());
  std::string_view last;
  for (const Column& column : columns) {
    subjects.push_back(title(column.subject == std::exchange(last, column.subject) ? "" : column.subject, true));
    titles.push_back(title(column.name, true));
  }
  return {subjects, titles};
}

Row with_figures(Row row, std::string pods, const Figures& figures, const std::vector<Column>& columns) {
  row.push_back({std::move(pods), Style::plain, true});
  for (const Column& column : columns) {
    const Datum datum = column.of(figures);
    Style style = datum.number.value_or(0) == 0 ? Style::faint : Style::plain;
    if (datum.number > 0 && (column.name == "waste" || column.name == "freed")) {
      style = column.name == "waste" ? Style::warning : Style::good;
    }
    row.push_back({datum.text, style, true});
  }
  return row;
}

std::string or_dash(const std::string& text) { return text.empty() ? "-" : text; }

std::vector<Row> workload_rows(const Report& report, const std::vector<Column>& columns, bool wide) {
  std::vector<Row> rows = header({title("namespace"), title("workload"), title("mode")}, columns);
  if (wide) {
    rows.back().insert(rows.back().end(), {title("vpa"), title("target-from")});
  }
  for (const Entry& entry : report.entries) {
    Row& row = rows.emplace_back(
        with_figures({{entry.ns}, {name_of(entry)}, {mode_of(entry)}}, pods_of(entry), entry.shown(), columns));
    if (wide) {
      row.insert(row.end(), {{or_dash(entry.vpa)}, {or_dash(entry.source)}});
    }
  }
  return rows;
}

/// Of the workloads that are yet to be turned on, or if `wide` of all that have a target.
std::vector<Row> container_rows(const Report& report, bool wide) {
  std::vector<Row> rows{{{}, {}, {}, title("cpu"), {}, title("memory")},
                        {title("namespace"), title("request/limit"), title("container"), title("template"),
                         title("forecast"), title("template"), title("forecast"), title("ready to turn on")}};
  for (const Entry& entry : report.entries) {
    if (entry.figures.sized == 0 || !(wide || entry.readiness)) {
      continue;
    }
    for (const ContainerSize& container : entry.containers) {
      Row& row = rows.emplace_back(Row{{entry.ns}, {name_of(entry)}, {container.name}});
      for_each_resource([&]<Unit U>(U) {
        row.push_back({output::request_and_limit<U>(container.from_template)});
        row.push_back({output::request_and_limit<U>(container.forecast)});
      });
      row.push_back(
          {entry.readiness ? describe(*entry.readiness) : "-", entry.is_ready() ? Style::good : Style::plain});
    }
  }
  return rows;
}

std::vector<Row> heavy_node_rows(const Report& report) {
  std::vector<Row> rows{{{}, {}, {}, {}, title("cpu"), {}, title("memory")},
                        {title("namespace"), title("own size"), title("heavy node"), title("container"), title("now"),
                         title("forecast"), title("now"), title("forecast")}};
  for (const Entry& entry : report.entries) {
    for (const OnHeavyNode& heavy : entry.heavy_nodes) {
      Row& row = rows.emplace_back(Row{{entry.ns}, {name_of(entry)}, {heavy.node}, {heavy.container}});
      for_each_resource([&]<Unit U>(U) {
        row.push_back({output::request_and_limit<U>(heavy.size)});
        row.push_back({output::request_and_limit<U>(heavy.forecast)});
      });
    }
  }
  return rows;
}

/// Youth passes by itself, and the table of containers tells of it.
std::vector<Row> kept_rows(const Report& report, std::set<Reason>& reasons) {
  std::vector<Row> rows{
      {title("namespace"), title("waste that stays"), title("cpu", true), title("memory", true), title("why")}};
  for (const Entry& entry : report.entries) {
    for (const auto& [reason, waste] : entry.kept) {
      if (reason != Reason::low_confidence) {
        reasons.insert(reason);
        rows.push_back({{entry.ns},
                        {name_of(entry)},
                        {output::readable(waste.cpu), Style::plain, true},
                        {output::readable(waste.memory), Style::plain, true},
                        {std::string(text_of(reason).name)}});
      }
    }
  }
  return rows;
}

std::vector<Row> risk_rows(const Report& report) {
  std::vector<Row> rows{{title("namespace"), title("at risk"), title("why")}};
  for (const std::size_t place : report.at_risk) {
    const Entry& entry = report.entries[place];
    rows.push_back(
        {{entry.ns},
         {name_of(entry)},
         {fmt::to_string(fmt::join(describe(entry.risk), "; ")), entry.risk.kills > 0 ? Style::bad : Style::warning}});
  }
  return rows;
}

std::vector<Row> group_rows(const Report& report, const std::vector<Column>& columns) {
  const std::string& label = report.rules.label;
  std::vector<Row> rows = header({title(label.empty() ? "namespace" : label), title("workloads", true)}, columns);
  for (const auto& [name, figures] : report.groups) {
    rows.push_back(with_figures({{name}, {std::to_string(figures.workloads), Style::plain, true}},
                                std::to_string(figures.pods), figures, columns));
  }
  return rows;
}

}  // namespace

std::string as_table(const Report& report, const inspect::Snapshot& snapshot, bool wide, bool colour) {
  if (report.entries.empty()) {
    return {};
  }
  output::Screen screen(colour);
  const auto show = [&](std::vector<Row> rows, bool drops_namespace) {
    for (Row& row : rows) {
      row.erase(row.begin(), row.begin() + (drops_namespace ? 1 : 0));
    }
    screen.table(rows);
    screen.line();
  };
  const std::vector<Column> columns = columns_for(report.rules.prices, wide);
  const bool one_namespace = !snapshot.ns.empty();
  show(workload_rows(report, columns, wide), one_namespace);
  if (std::vector<Row> rows = container_rows(report, wide); rows.size() > 2) {
    show(std::move(rows), one_namespace);
  }
  if (std::vector<Row> rows = heavy_node_rows(report); rows.size() > 2) {
    show(std::move(rows), one_namespace);
  }
  std::set<Reason> reasons;
  if (std::vector<Row> rows = kept_rows(report, reasons); !reasons.empty()) {
    show(std::move(rows), one_namespace);
    for (const Reason reason : reasons) {
      screen.paragraph(fmt::format("{}: {} {}", text_of(reason).name, text_of(reason).meaning, how_to_free(reason)));
    }
    screen.line();
  }
  if (!report.at_risk.empty()) {
    show(risk_rows(report), one_namespace);
  }
  if (!one_namespace || !report.rules.label.empty()) {
    show(group_rows(report, columns), false);
  }
  for (const std::string& line : headlines(report)) {
    screen.line(line);
  }
  return screen.text();
}

std::string as_csv(const Report& report) {
  const std::vector<Column> columns = columns_for(report.rules.prices, true);
  const auto fields = [&](bool last, const auto& text_for) {
    std::string text;
    for (const Column& column : columns) {
      text += column.last_in_csv == last ? "," + text_for(column) : "";
    }
    return text;
  };
  const auto key = [](const Column& column) { return column.key; };
  std::string csv =
      fmt::format("namespace,kind,name,vpa,mode,target_from,group,pods{},oom_kills,risk,messages{},per_run,ready\r\n",
                  fields(false, key), fields(true, key));
  for (const Entry& entry : report.entries) {
    for (const std::string& text :
         {entry.ns, entry.workload.kind, entry.workload.name, entry.vpa, entry.mode, entry.source, entry.group}) {
      csv += output::csv_text(text) + ",";
    }
    const auto figure = [&](const Column& column) {
      const auto number = column.of(entry.shown()).number;
      return number ? fmt::format("{:.{}f}", *number, column.subject == "Memory" ? 0 : 3) : "";
    };
    csv += fmt::format("{}{},{},{},{}{},{},{}\r\n", entry.shown().pods, fields(false, figure), entry.risk.kills,
                       output::csv_text(fmt::to_string(fmt::join(describe(entry.risk), "; "))),
                       output::csv_text(fmt::to_string(fmt::join(entry.messages, " "))), fields(true, figure),
                       entry.run.has_value(), entry.readiness ? fmt::to_string(entry.is_ready()) : "");
  }
  return csv;
}

}  // namespace snug::report
