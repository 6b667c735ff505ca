#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>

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

Row with_figures(Row row, const Figures& figures, const std::vector<Column>& columns) {
  row.push_back({std::to_string(figures.pods), Style::plain, true});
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
    Row& row =
        rows.emplace_back(with_figures({{entry.ns}, {name_of(entry)}, {mode_of(entry)}}, entry.figures, columns));
    if (wide) {
      row.insert(row.end(), {{or_dash(entry.vpa)}, {or_dash(entry.source)}});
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
    rows.push_back(with_figures({{name}, {std::to_string(figures.workloads), Style::plain, true}}, figures, columns));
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
  std::string csv = "namespace,kind,name,vpa,mode,target_from,group,pods";
  for (const Column& column : columns) {
    csv += "," + column.key;
  }
  csv += ",oom_kills,risk,messages\r\n";
  for (const Entry& entry : report.entries) {
    for (const std::string& text :
         {entry.ns, entry.workload.kind, entry.workload.name, entry.vpa, entry.mode, entry.source, entry.group}) {
      csv += output::csv_text(text) + ",";
    }
    csv += std::to_string(entry.figures.pods);
    for (const Column& column : columns) {
      const auto number = column.of(entry.figures).number;
      csv += number ? fmt::format(",{:.{}f}", *number, column.subject == "Memory" ? 0 : 3) : ",";
    }
    csv += fmt::format(",{},{},{}\r\n", entry.risk.kills,
                       output::csv_text(fmt::to_string(fmt::join(describe(entry.risk), "; "))),
                       output::csv_text(fmt::to_string(fmt::join(entry.messages, " "))));
  }
  return csv;
}

}  // namespace snug::report
