#include "cli/report/readiness.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace snug::report {
namespace {

bool reports_any(const Vpa& vpa, std::initializer_list<Reason> reasons) {
  return std::ranges::any_of(vpa.conditions, [&](const Condition& condition) {
    const std::optional<Reason> reason = parse_reason(condition.reason);
    return condition.status == "True" && reason && std::ranges::count(reasons, *reason) > 0;
  });
}

}  // namespace

std::string describe(const Readiness& readiness) {
  if (!readiness.waits_for.empty()) {
    return fmt::format("no: {}", fmt::join(readiness.waits_for, "; "));
  }
  return readiness.in_place ? "yes" : "yes, for new pods";
}

Readiness readiness_of(const inspect::Snapshot& snapshot, const Vpa& vpa, const Forecast& forecast) {
  Readiness readiness{.in_place = std::ranges::all_of(
                          forecast.pods, [](const PodForecast& each) { return each.in_place || !each.pod->ready; })};
  const auto wait_if = [&](bool holds, const char* why) {
    if (holds) {
      readiness.waits_for.emplace_back(why);
    }
  };
  const auto containers = std::views::keys(vpa.recommendation);
  wait_if(vpa.uid.empty(), "it needs a VPA");
  wait_if(!vpa.problems.empty() || (!vpa.uid.empty() && snapshot.target_problems.contains(vpa.key)),
          "the VPA has a problem");
  wait_if(containers.empty(), "there is no target yet");
  wait_if(std::ranges::any_of(containers, [&](const std::string& name) { return is_young(vpa, name); }),
          "its history is too short");
  wait_if(reports_any(vpa, {Reason::usage_stale, Reason::usage_source_failing}), "its usage is unknown");
  wait_if(reports_any(vpa, {Reason::upstream_active}), "upstream's autoscaler is still at work");
  return readiness;
}

}  // namespace snug::report
