#include <fmt/format.h>

#include "cli/explain/views.h"

namespace snug::explain {
namespace {

using output::readable;
using output::Row;
using output::Style;

template <Unit U>
Row step(std::string name, std::optional<U> amount, std::string why, Style style = Style::plain) {
  return {{}, {std::move(name)}, {amount ? readable(*amount) : "", style, true}, {std::move(why)}};
}

template <Unit U>
void add_evidence(const Evidence<U>& evidence, std::vector<Row>& rows) {
  const std::string basis = fmt::format("from {}", describe(evidence.basis));
  if (evidence.basis == Basis::unknown) {
    rows.push_back(step<U>("estimate", evidence.estimate, basis));
    return;
  }
  rows.push_back(step<U>("evidence", evidence.observed, ""));
  const auto observed = static_cast<double>(evidence.observed.count());
  const double margin = observed > 0 ? 100 * (static_cast<double>(evidence.estimate.count()) / observed - 1) : 0;
  const bool is_floor = evidence.basis == Basis::minimum || evidence.basis == Basis::young_history;
  rows.back().back().text = is_floor ? "from usage" : basis;
  rows.push_back(
      step<U>("estimate", evidence.estimate, is_floor ? basis : fmt::format("with a margin of {:.0f}%", margin)));
}

template <Unit U>
void add_target(const Way<U>& way, std::vector<Row>& rows) {
  if (way.uncapped && way.uncapped != way.target) {
    rows.push_back(
        step<U>("policy", way.target,
                fmt::format("{} from {}", way.target < way.uncapped ? "`maxAllowed` cuts it" : "`minAllowed` raises it",
                            readable(way.uncapped)),
                Style::warning));
  }
  std::string why = "published";
  if (way.lower_bound && way.upper_bound) {
    const bool unbounded = way.upper_bound > *way.target * 1000;
    why += unbounded ? ", with a lower bound of " + readable(way.lower_bound)
                     : fmt::format(", with bounds of {} to {}", readable(way.lower_bound), readable(way.upper_bound));
  }
  if (way.recomputed && readable(way.recomputed) != readable(way.target)) {
    why += "; the stored history gives " + readable(way.recomputed);
  }
  rows.push_back(step<U>("target", way.target, why));
  if (way.target_once_on) {
    rows.push_back(step<U>("once on", way.target_once_on, "the target where a change restarts nothing"));
  }
}

template <Unit U>
std::string with_limit(std::optional<U> limit) {
  return limit ? "with a limit of " + readable(limit) : "with no limit";
}

template <Unit U>
void add_sizes(const Way<U>& way, const ContainerStory& story, std::vector<Row>& rows) {
  if (way.template_request || way.template_limit) {
    rows.push_back(step<U>("template", way.template_request, with_limit(way.template_limit)));
  }
  if (!way.target || !way.request || !story.left_alone.empty()) {
    return;
  }
  rows.push_back(step<U>("size", way.request,
                         fmt::format("for a new pod, {}{}", with_limit(way.limit),
                                     way.limit || way.template_limit ? fmt::format(" ({})", way.limit_rule) : ""),
                         Style::good));
  if (story.in_place) {
    rows.push_back(step<U>("forecast", way.forecast_request,
                           fmt::format("for a running pod, {}{}", with_limit(way.forecast_limit),
                                       way.follows_use ? ", while its use stays as it is" : ""),
                           Style::good));
  }
}

template <Unit U>
void add_way(const Way<U>& way, const Vpa& vpa, const ContainerStory& story, std::vector<Row>& rows) {
  const std::size_t first = rows.size();
  if (way.evidence) {
    add_evidence(*way.evidence, rows);
  }
  if (way.target) {
    add_target(way, rows);
  } else {
    const bool controlled = policy_for(vpa, story.name).controlled.of<U>();
    rows.push_back(step<U>("target", {}, controlled ? "none is published yet" : "not in `controlledResources`"));
  }
  for (const Cut& cut : way.cuts) {
    const ReasonText& text = text_of(cut.reason);
    rows.push_back(
        step<U>("cut", {}, fmt::format("{}: {}", text.name, cut.detail.empty() ? text.meaning : cut.detail)));
    rows.back().back().style = calls_for_a_fix(cut.reason) ? Style::warning : Style::plain;
    if (!text.fix.empty()) {
      rows.push_back(step<U>("", {}, fmt::format("Fix: {}", text.fix)));
    }
  }
  add_sizes(way, story, rows);
  rows[first].front().text = name_of(U::resource);
}

}  // namespace

std::vector<Row> steps_of(const ContainerStory& story, const Vpa& vpa) {
  std::vector<Row> rows;
  add_way(story.ways.cpu, vpa, story, rows);
  add_way(story.ways.memory, vpa, story, rows);
  return rows;
}

}  // namespace snug::explain
