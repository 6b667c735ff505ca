#include "controller/loops/conditions.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <tuple>

namespace snug {
namespace {

constexpr int policies_named = 5;

std::string_view prefix_of(Author author) { return author == Author::updater ? "Update" : "Recommendation"; }

bool is_by(Author author, std::string_view type) {
  constexpr auto upstream_types =
      std::to_array<std::string_view>({"RecommendationProvided", "NoPodsMatched", "ConfigUnsupported",
                                       "ConfigDeprecated", "FetchingHistory", low_confidence});
  if (std::ranges::find(upstream_types, type) != upstream_types.end()) {
    return author == Author::recommender;
  }
  const std::string_view prefix = prefix_of(author);
  return type.starts_with(prefix) && parse_reason(type.substr(prefix.size()));
}

}  // namespace

std::string describe(const Finding& finding) {
  const ReasonText& text = text_of(finding.reason);
  std::string message(text.meaning);
  const std::string_view colon = finding.subject.empty() || finding.detail.empty() ? "" : ": ";
  if (!finding.subject.empty() || !finding.detail.empty()) {
    message += fmt::format(" ({}{}{})", finding.subject, colon, finding.detail);
  }
  return text.fix.empty() ? message : fmt::format("{} {}", message, text.fix);
}

void add_ignored_policies(const Vpa& vpa, std::vector<Finding>& findings) {
  std::string detail;
  const std::vector<IgnoredPolicy> ignored = ignored_policies(vpa.policies);
  for (const IgnoredPolicy& each : std::views::take(ignored, policies_named)) {
    detail += (detail.empty() ? "" : "; ") + to_string(each);
  }
  if (!detail.empty()) {
    findings.push_back({.reason = Reason::policy_ignored, .detail = std::move(detail)});
  }
}

std::vector<Condition> conditions_for(Author author, const std::vector<Finding>& findings) {
  std::map<Reason, std::vector<const Finding*>> by_reason;
  for (const Finding& finding : findings) {
    by_reason[finding.reason].push_back(&finding);
  }
  std::vector<Condition> conditions;
  for (const auto& [reason, instances] : by_reason) {
    Finding first = *instances.front();
    if (instances.size() > 1 && !first.subject.empty()) {
      first.subject += fmt::format(" and {} more", instances.size() - 1);
    }
    const std::string name(text_of(reason).name);
    conditions.push_back(
        {.type = std::string(prefix_of(author)) + name, .status = "True", .reason = name, .message = describe(first)});
  }
  return conditions;
}

std::vector<Condition> replace_conditions(const std::vector<Condition>& current, Author author,
                                          std::vector<Condition> own, Time now) {
  for (Condition& condition : own) {
    const auto before = std::ranges::find(current, condition.type, &Condition::type);
    const bool same = before != current.end() && before->status == condition.status;
    condition.changed = same ? before->changed : std::chrono::floor<std::chrono::seconds>(now);
  }
  std::ranges::copy_if(current, std::back_inserter(own),
                       [&](const Condition& condition) { return !is_by(author, condition.type); });
  std::ranges::sort(own, {}, &Condition::type);
  return own;
}

bool same_states(const std::vector<Condition>& a, const std::vector<Condition>& b) {
  const auto state = [](const Condition& c) { return std::tie(c.type, c.status, c.reason); };
  return std::ranges::is_permutation(a, b, {}, state, state);
}

bool is_true(const std::vector<Condition>& conditions, std::string_view type) {
  return std::ranges::any_of(conditions, [&](const Condition& c) { return c.type == type && c.status == "True"; });
}

}  // namespace snug
