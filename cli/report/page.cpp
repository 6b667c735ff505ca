#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/output/html.h"
#include "cli/output/text.h"
#include "cli/report/columns.h"
#include "cli/report/plots.h"
#include "cli/report/views.h"
#include "platform/json/time_text.h"

namespace snug::report {
namespace {

using output::escaped;

constexpr std::string_view page_style = R"(body { max-width: 1400px; }
table { width: 100%; font-size: 14px; }
th, td { padding-left: 14px; }
tbody th { font-weight: normal; }
tbody th, .text { text-align: left; }
tbody th button, td.text { max-width: 340px; overflow: hidden; text-overflow: ellipsis; vertical-align: middle; }
.figures { overflow: visible; }
thead tr { position: sticky; top: 0; background: var(--page); vertical-align: bottom; }
thead th:first-child { padding-bottom: 3px; }
#workloads > thead th:last-child { text-align: left; }
td.risk, td.turn-on { white-space: normal; overflow-wrap: normal; min-width: 110px; font-size: 12px; line-height: 1.2; }
button { all: unset; cursor: pointer; display: inline-block; }
button:focus-visible { outline: 2px solid #2f7fe0; }
small { color: var(--faint); font-weight: normal; }
[aria-sort=ascending] button::after { content: " \25b2"; }
[aria-sort=descending] button::after { content: " \25bc"; }
[aria-expanded]::before { content: "\25b8  "; color: var(--faint); }
[aria-expanded=true]::before { content: "\25be  "; }
.details > td { text-align: left; white-space: normal; padding-bottom: 12px; }
.details div { display: grid; grid-template-columns: 1fr 1fr; gap: 0 16px; max-width: 1100px; }
.request { color: #2f7fe0; } .forecast, .ready { color: #14966b; } .limit, .risk { color: #d64545; }
.template { color: #d9730d; }
.template path, .forecast path { stroke-dasharray: 5 4; }
.request path { stroke-width: 4; }
.warning { color: #d9730d; }
input { font: inherit; padding: 4px 8px; margin-bottom: 8px; }
)";

// Each row is a `tbody`, so that its plots move with it. They wait in a template, which costs no layout.
constexpr std::string_view page_script = R"(
function sort(header) {
  const table = header.closest("table"), text = header.classList.contains("text");
  const descending = header.ariaSort ? header.ariaSort == "ascending" : !text;
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  header.ariaSort = descending ? "descending" : "ascending";
  const collator = new Intl.Collator("en", {numeric: true}), sign = descending ? -1 : 1;
  const rows = [...table.tBodies].map(body => [body, body.rows[0].cells[header.cellIndex]])
    .map(([body, cell]) => [body, text ? cell.textContent : cell.dataset.n]);
  rows.sort(([, a], [, b]) => (a === undefined) - (b === undefined) || sign * (text ? collator.compare(a, b) : a - b));
  table.replaceChildren(table.tHead, ...rows.map(([body]) => body));
}
function toggle(button) {
  const body = button.closest("tbody"), open = button.ariaExpanded == "true";
  button.ariaExpanded = !open;
  open ? body.rows[1].remove() : body.append(body.querySelector("template").content.cloneNode(true));
}
document.addEventListener("click", event => {
  const button = event.target.closest("button");
  if (button) button.closest("thead") ? sort(button.parentNode) : toggle(button);
});
document.querySelector("input")?.addEventListener("input", event => {
  const wanted = event.target.value.trim().toLowerCase();
  for (const body of document.getElementById("workloads").tBodies) {
    const cells = [...body.rows[0].querySelectorAll("th, .text")];
    body.hidden = !cells.some(cell => cell.textContent.toLowerCase().includes(wanted));
  }
});
)";

std::string details_of(const Entry& entry, std::size_t columns, const inspect::Snapshot& snapshot) {
  std::string html = fmt::format(R"(<template><tr class="details"><td colspan="{}">)", columns);
  if (const auto signs = describe(entry.risk); !signs.empty()) {
    html += fmt::format(R"(<p class="risk">At risk: {}.</p>)", fmt::join(signs, "; "));
  }
  for (const std::string& message : entry.messages) {
    html += fmt::format("<p>{}</p>", escaped(message));
  }
  for (const auto& [reason, waste] : entry.kept) {
    html += fmt::format("<p>The forecast leaves {} of the waste. {} {}</p>", describe(waste),
                        escaped(text_of(reason).meaning), escaped(how_to_free(reason)));
  }
  for (const OnHeavyNode& heavy : entry.heavy_nodes) {
    html += fmt::format("<p>On the heavy node {}, {} has its own size. Its forecast is cpu {} and memory {}.</p>",
                        escaped(heavy.node), escaped(heavy.container),
                        output::request_and_limit<Millicores>(heavy.forecast),
                        output::request_and_limit<Bytes>(heavy.forecast));
  }
  html += plots_of(entry, inspect::or_default(snapshot.past_sizes, owner_key(entry.ns, entry.workload)), snapshot.now);
  return html +
         (entry.figures.pods == 0 && !entry.containers.empty()
              ? "<p>It has no pod now. These are the sizes of its next.</p>"
              : "") +
         "</template>";
}

std::string title_cell(std::string_view html, bool text = false) {
  return fmt::format("<th{}><button>{}</button>", text ? R"( class="text")" : "", html);
}

std::string figure_titles(const std::vector<Column>& columns) {
  std::string html = title_cell("Pods");
  for (const Column& column : columns) {
    html += title_cell(fmt::format("<small>{}</small><br>{}", column.subject, column.name));
  }
  return html;
}

std::string number_cell(int number) { return fmt::format(R"(<td data-n="{0}">{0})", number); }

std::string figure_cells(const std::string& pods, const Figures& figures, const std::vector<Column>& columns) {
  std::string html = fmt::format(R"(<td data-n="{}">{})", figures.pods, pods);
  for (const Column& column : columns) {
    const Datum datum = column.of(figures);
    html += datum.number ? fmt::format(R"(<td data-n="{}">{})", *datum.number, datum.text) : "<td>-";
  }
  return html;
}

std::string group_table(const Report& report, const std::vector<Column>& columns) {
  const std::string by = report.rules.label.empty() ? "namespace" : escaped(report.rules.label);
  std::string html = fmt::format(R"(<h2>Totals by {}</h2><div class="figures"><table id="groups"><thead><tr>{}{}{})",
                                 by, title_cell("Name", true), title_cell("Workloads"), figure_titles(columns));
  for (const auto& [name, figures] : report.groups) {
    html += fmt::format("\n<tbody><tr><th>{}{}{}", escaped(name), number_cell(figures.workloads),
                        figure_cells(std::to_string(figures.pods), figures, columns));
  }
  return html + "</table></div>\n";
}

std::string workload_table(const Report& report, const std::vector<Column>& columns,
                           const inspect::Snapshot& snapshot) {
  std::string html = fmt::format(
      R"(<h2>Workloads</h2><p>Click a heading to sort, and a workload for its plots. Times are UTC.</p>
<input type="search" placeholder="Filter" aria-label="Filter">
<div class="figures"><table id="workloads"><thead><tr>{}{}{}{}{}{})",
      title_cell("Workload", true), title_cell("Namespace", true), title_cell("Mode", true),
      title_cell("<small>Ready to</small><br>turn on", true), figure_titles(columns), title_cell("Risk"));
  std::vector<std::size_t> severity(report.entries.size());
  for (std::size_t rank = 0; rank < report.at_risk.size(); ++rank) {
    severity[report.at_risk[rank]] = report.at_risk.size() - rank;
  }
  for (std::size_t place = 0; place < report.entries.size(); ++place) {
    const Entry& entry = report.entries[place];
    const std::vector<std::string> signs = describe(entry.risk);
    html += fmt::format(
        "\n"
        R"(<tbody><tr><th><button aria-expanded="false">{}</button><td class="text">{}<td class="text">{})"
        R"(<td class="text turn-on{}">{}{})"
        R"(<td class="text risk" data-n="{}">{}</tr>{})",
        escaped(name_of(entry)), escaped(entry.ns), mode_of(entry), entry.is_ready() ? " ready" : "",
        entry.readiness ? escaped(describe(*entry.readiness)) : "",
        figure_cells(pods_of(entry), entry.shown(), columns), severity[place], signs.empty() ? "" : signs.front(),
        details_of(entry, columns.size() + 6, snapshot));
  }
  return html + "</table></div>\n";
}

}  // namespace

std::string as_page(const Report& report, const inspect::Snapshot& snapshot) {
  std::string html = output::page_start("snug report", page_style, page_script);
  html += fmt::format("<p>Workloads {} at {}.</p>\n", escaped(where(snapshot)), to_rfc3339(snapshot.now));
  for (const std::string& warning : snapshot.warnings) {
    html += fmt::format("<p class=\"warning\">{}</p>\n", escaped(warning));
  }
  if (!report.entries.empty()) {
    const std::vector<Column> columns = columns_for(report.rules.prices, false);
    html += fmt::format("<ul><li>{}</ul>\n{}{}", fmt::join(headlines(report), "<li>"), group_table(report, columns),
                        workload_table(report, columns, snapshot));
  }
  return html + "</html>\n";
}

}  // namespace snug::report
