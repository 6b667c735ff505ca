#include "cli/replay/page.h"

#include <fmt/format.h>

#include "cli/output/html.h"
#include "cli/replay/plot.h"
#include "cli/replay/report.h"
#include "platform/json/time_text.h"

namespace snug::replay {
namespace {

using output::escaped;

constexpr std::string_view style = R"(dl { display: grid; grid-template-columns: max-content 1fr; gap: 2px 16px; }
dd { margin: 0; }
nav { position: sticky; top: 0; z-index: 1; background: var(--page); padding: 8px 0; display: flex; flex-wrap: wrap;
      gap: 4px 20px; border-bottom: 1px solid var(--line); }
section { content-visibility: auto; contain-intrinsic-size: auto 720px; }
.classic { color: #d9730d; } .steady { color: #2f7fe0; } .adaptive { color: #14966b; }
.lean { color: #a352cc; }
g.steady path { stroke-width: 3.5; opacity: .55; }
g path.limit { stroke-dasharray: 6 5; }
circle { fill: none; stroke: currentColor; } circle.caused { fill: currentColor; }
.figures th { white-space: normal; overflow-wrap: normal; vertical-align: bottom; }
.warm-up { fill: var(--line); color: var(--line); opacity: .6; }
body:has(#classic:not(:checked)) g.classic, body:has(#steady:not(:checked)) g.steady,
body:has(#adaptive:not(:checked)) g.adaptive, body:has(#lean:not(:checked)) g.lean { display: none; }
)";

constexpr std::string_view key = R"(<dl>
<dt>Slack<dd>The share of the request that went unused.
<dt>Requested, limits<dd>The mean over time, summed over the series.
<dt>Caused kills<dd>Kills that the template's limit would have spared, counted from the first row.
<dt>OOM days<dd>The share of days on which memory usage passed the limit, which counts as a kill.
<dt>Over<dd>The share of the time in which usage passed the request.
<dt>Node overflow<dd>The share of nodes, each filled exactly by the requests of 15 series, that run out of memory in a day.
</dl>
<nav>
<label class="classic"><input type="checkbox" id="classic" checked> classic</label>
<label class="steady"><input type="checkbox" id="steady" checked> steady</label>
<label class="adaptive"><input type="checkbox" id="adaptive" checked> adaptive</label>
<label class="lean"><input type="checkbox" id="lean" checked> lean</label>
<span><span class="usage">■</span> usage</span> <span>── request</span> <span>╌╌ limit</span>
<span>● caused kill</span> <span>○ other kill</span> <span><span class="warm-up">■</span> not scored</span>
</nav>
)";

std::string table_of(const PerAlgorithm<Score>& scores) {
  std::string html = R"(<div class="figures"><table><tr><th>Algorithm)";
  for (const Figure& figure : figures()) {
    html += fmt::format("<th>{}", figure.label);
  }
  for (std::size_t index = 0; index < algorithms.size(); ++index) {
    html += fmt::format(R"(<tr><th class="{0}">{0})", name_of(algorithms.at(index)));
    for (const Figure& figure : figures()) {
      html += "<td>" + to_string(figure, scores.at(index));
    }
  }
  return html + "</table></div>\n";
}

std::string section_of(const Result& result, const Rules& rules) {
  return fmt::format("<section><h3>{} / {}</h3>\n{}<h4>Memory</h4>{}<h4>CPU</h4>{}</section>\n",
                     escaped(result.trace.source), escaped(result.trace.name), table_of(scores_of(result)),
                     plot(result, Resource::memory, rules.warm_up), plot(result, Resource::cpu, rules.warm_up));
}

}  // namespace

std::string as_page(std::span<const Result> results, const Rules& rules) {
  std::string html = output::page_start("snug replay", style);
  html += fmt::format(
      "<p>The requests and limits that each algorithm would have set. {} The first {} of each series are "
      "not scored. Times are UTC.</p>\n{}",
      describe(rules), snug::to_string(rules.warm_up), key);
  for (const auto& [source, scores] : by_source(results)) {
    html += fmt::format("<h2>{}</h2><p>{}</p>\n{}", escaped(source), describe(scores.front()), table_of(scores));
  }
  html += "<h2>Series</h2>\n";
  for (const Result& result : results) {
    html += section_of(result, rules);
  }
  return html + "</html>\n";
}

}  // namespace snug::replay
