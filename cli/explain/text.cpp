#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "cli/explain/views.h"
#include "model/sizes.h"
#include "model/sizing_policy.h"
#include "model/turned_on.h"

namespace snug::explain {
namespace {

using output::readable;
using output::request_and_limit;
using output::Row;
using output::Screen;
using output::Style;

constexpr std::size_t most_names = 3;

/// A paragraph about a pod, under the pod's name.
struct Line {
  std::string text;
  Style style = Style::plain;
  std::size_t indent = 4;

  bool operator==(const Line&) const = default;
};

std::string ago(Time then, Time now) { return readable(now - then) + " ago"; }

/// `cpu 100m -> 250m, memory 1Gi/1Gi -> 512Mi/512Mi`, or with no `to` the sizes as they are.
std::string describe(const Sizes& from, const Sizes* to, bool name_containers) {
  std::vector<std::string> containers;
  for (const auto& entry : from) {
    std::vector<std::string> parts;
    for_each_resource([&]<Unit U>(U) {
      const std::string before = fmt::format("{} {}", name_of(U::resource), request_and_limit<U>(entry.second));
      if (to == nullptr) {
        parts.push_back(before);
      } else if (const Resources& after = size_of(*to, entry.first);
                 part_of(after, U::resource) != part_of(entry.second, U::resource)) {
        parts.push_back(before + " -> " + request_and_limit<U>(after));
      }
    });
    if (!parts.empty()) {
      containers.push_back(fmt::format("{}{}", name_containers ? entry.first + ": " : "", fmt::join(parts, ", ")));
    }
  }
  return fmt::to_string(fmt::join(containers, "; "));
}

std::vector<Line> lines_of(std::string_view verb, Reason reason, const std::string& detail, std::size_t indent) {
  const ReasonText& text = text_of(reason);
  std::vector<Line> lines{
      {fmt::format("{}{}: {}{}", verb, text.name, text.meaning, detail.empty() ? "" : " (" + detail + ")"),
       calls_for_a_fix(reason) ? Style::warning : Style::plain, indent}};
  if (!text.fix.empty()) {
    lines.push_back({fmt::format("Fix: {}", text.fix), Style::plain, indent + 2});
  }
  return lines;
}

void show(const std::vector<Line>& lines, Screen& screen) {
  for (const Line& line : lines) {
    screen.paragraph(line.text, line.indent, line.style);
  }
}

void heading(std::string_view text, Screen& screen) {
  screen.line();
  screen.line(text, Style::strong);
}

std::string describe(const Setting& setting) {
  constexpr std::array origins = {"by default, as", "from the flag", "from the policy", "from the annotation"};
  return setting.source.empty() ? setting.value + ", by default"
                                : fmt::format("{}, {} {}", setting.value,
                                              origins.at(static_cast<std::size_t>(setting.origin)), setting.source);
}

void show_header(const Explanation& explanation, Screen& screen) {
  const Vpa& vpa = *explanation.vpa;
  screen.line("VPA " + to_string(vpa.key), Style::strong);
  std::vector<Row> rows{
      {{"Target"},
       {fmt::format("{}/{}, {}", vpa.target_ref.kind, vpa.target_ref.name,
                    output::count_of(explanation.pods.size(), "pod"))}},
      {{"Mode"},
       {vpa.mode == UpdateMode::off ? fmt::format("Off; the sizes below are those of mode {}", name_of(mode_once_on))
                                    : std::string(name_of(vpa.mode))}}};
  if (vpa.sizing_policy) {
    rows.push_back({{"Policy"}, {vpa.sizing_policy->name}});
  }
  for (const Setting& setting : explanation.settings) {
    rows.push_back({{std::string(setting.title)}, {describe(setting)}});
  }
  const auto origin = [](const inspect::Install* install) {
    return install->lease.empty() ? "assumed" : "from the Lease " + install->lease;
  };
  rows.push_back({{"Flags"},
                  {explanation.recommender == explanation.updater
                       ? origin(explanation.updater)
                       : fmt::format("the recommender's {}, the updater's {}", origin(explanation.recommender),
                                     origin(explanation.updater))}});
  screen.table(rows, 2);
  for (const std::string& problem : explanation.problems) {
    screen.paragraph("Problem: " + problem, 2, Style::bad);
  }
}

void show_heavy_nodes(const ByName<OwnSize>& nodes, Screen& screen) {
  if (nodes.empty()) {
    return;
  }
  screen.paragraph("On these heavy nodes it has targets of its own:", 2);
  std::vector<Row> rows;
  for (const auto& [name, own] : nodes) {
    rows.push_back({{name},
                    {"cpu " + readable(own.target.cpu)},
                    {"memory " + readable(own.target.memory)},
                    {own.memory_peak ? "from a peak of " + readable(own.memory_peak) : ""}});
  }
  screen.table(rows, 4);
}

void show_container(const ContainerStory& story, const Vpa& vpa, Time now, Screen& screen) {
  heading("Container " + story.name, screen);
  if (!story.left_alone.empty()) {
    screen.paragraph("Left alone. " + story.left_alone, 2);
    if (!vpa.recommendation.contains(story.name)) {
      return;
    }
  }
  if (const auto& history = story.history; history && history->first_sample && history->last_sample) {
    screen.paragraph(
        fmt::format("{} of history, last sampled {}{}", readable(*history->last_sample - *history->first_sample),
                    ago(*history->last_sample, now),
                    history->last_kill ? ", last OOM-killed " + ago(*history->last_kill, now) : ""),
        2, Style::faint);
  }
  if (story.young && story.left_alone.empty()) {
    screen.paragraph("Young: its history is too short for anything to fall. Increases go ahead.", 2);
  }
  screen.table(steps_of(story, vpa), 2);
  show_heavy_nodes(story.heavy_nodes, screen);
}

std::string_view phrase_of(const Action& action) {
  if (action.kind == Action::Kind::resize) {
    return action.restarts ? "resize with a restart" : "resize in place";
  }
  return action.kind == Action::Kind::evict ? "evict, for a replacement" : "update snug's record of it";
}

std::vector<Line> lines_of(const PodOutlook& pod, bool wide) {
  const bool several = pod.sizes.size() > 1;
  std::vector<Line> lines{{"Now: " + describe(pod.sizes, nullptr, several)}};
  if (pod.from_template != pod.sizes) {
    lines.push_back({"Template: " + describe(pod.from_template, nullptr, several)});
  }
  if (pod.forecast != (pod.action ? overlaid(pod.sizes, pod.action->to) : pod.sizes)) {
    lines.push_back({fmt::format("Forecast{}: {}", pod.in_place ? "" : ", once it is replaced",
                                 describe(pod.forecast, nullptr, several))});
  }
  if (const auto& action = pod.action) {
    const std::string change = action->to.empty() ? "" : describe(action->from, &action->to, several);
    const ReasonText& why = text_of(action->reason);
    lines.push_back({fmt::format("Next: {}{}{}", phrase_of(*action), change.empty() ? "" : ": ", change), Style::good});
    lines.push_back({fmt::format("{}: {}", why.name, why.meaning), Style::plain, 6});
    lines.push_back({wide ? action->evidence : "", Style::faint, 6});
  }
  for (const Hold& hold : pod.holds) {
    std::ranges::copy(lines_of("Held by ", hold.reason, hold.detail, 4), std::back_inserter(lines));
  }
  if (!pod.idle.empty()) {
    lines.push_back({"Next: nothing; " + pod.idle + "."});
  }
  return lines;
}

void show_pods(const Explanation& explanation, bool wide, Screen& screen) {
  struct Alike {
    std::vector<Line> lines;
    std::vector<std::string_view> names;
  };
  std::vector<Alike> groups;
  for (const PodOutlook& pod : explanation.pods) {
    std::vector<Line> lines = lines_of(pod, wide);
    const auto group = wide ? groups.end() : std::ranges::find(groups, lines, &Alike::lines);
    (group != groups.end() ? *group : groups.emplace_back(Alike{std::move(lines)})).names.push_back(pod.name);
  }
  heading("Pods", screen);
  for (const Hold& hold : explanation.holds) {
    show(lines_of("All are held by ", hold.reason, hold.detail, 2), screen);
  }
  for (const Alike& group : groups) {
    const auto named = std::span(group.names).first(std::min(group.names.size(), most_names));
    const std::size_t more = group.names.size() - named.size();
    screen.paragraph(fmt::format("{}{}", fmt::join(named, ", "), more > 0 ? fmt::format(" and {} more", more) : ""), 2);
    show(group.lines, screen);
  }
  screen.paragraph(groups.empty() ? "None." : "", 2);
}

void show_changes(const Explanation& explanation, Time now, Screen& screen) {
  std::vector<Row> rows;
  for (const PastChange& change : std::views::reverse(explanation.vpa->record.changes)) {
    const Sizes to = overlaid(change.from, change.to);
    rows.push_back({{ago(change.at, now), Style::plain, true},
                    {change.pod},
                    {change.eviction ? "evicted" : "resized"},
                    {std::string(text_of(change.reason).name)},
                    {describe(change.from, &to, explanation.containers.size() > 1)}});
  }
  heading("Last changes", screen);
  screen.table(rows, 2);
  screen.paragraph(rows.empty() ? "None." : "", 2);
}

}  // namespace

void show(const Explanation& explanation, bool wide, Time now, Screen& screen) {
  show_header(explanation, screen);
  for (const ContainerStory& story : explanation.containers) {
    show_container(story, *explanation.vpa, now, screen);
  }
  if (!explanation.cuts.empty()) {
    heading("A new pod as a whole", screen);
  }
  for (const Cut& cut : explanation.cuts) {
    show(lines_of("", cut.reason, cut.detail, 2), screen);
  }
  show_pods(explanation, wide, screen);
  if (!explanation.conditions.empty()) {
    heading("The controller also reports", screen);
  }
  for (const Condition& condition : explanation.conditions) {
    screen.paragraph(fmt::format("{}: {}", condition.type, condition.message), 2, Style::warning);
  }
  show_changes(explanation, now, screen);
  if (!explanation.notes.empty()) {
    screen.line();
  }
  for (const std::string& note : explanation.notes) {
    screen.paragraph("Note: " + note, 0, Style::faint);
  }
}

}  // namespace snug::explain
