#include "controller/fleet/policy_status.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "platform/json/quote.h"
#include "platform/json/time_text.h"

namespace snug::fleet {
namespace {

Condition validity(const SizingPolicy& policy) {
  if (policy.problems.empty()) {
    return {.type = "Valid", .status = "True", .reason = "Valid"};
  }
  return {"Valid", "False", "InvalidSpec", fmt::to_string(fmt::join(policy.problems, "; "))};
}

/// The workloads that are not as the policy asks, and will not become so by themselves.
std::vector<std::string> exceptions_in(const Tally& tally) {
  using enum Membership::State;
  constexpr auto texts = std::to_array<std::pair<Membership::State, std::string_view>>(
      {{name_taken, "Another VPA has the name that snug would use"},
       {beside_upstream, "The mode stays Off while upstream's autoscaler acts in the namespace"},
       {set_by_hand, "A mode that was set by hand stays"},
       {reserved_namespace, "kube-system and snug's namespace are enrolled only by name"}});
  std::vector<std::string> sentences;
  for (const auto& [state, text] : texts) {
    if (const auto found = tally.states.find(state); found != tally.states.end()) {
      const auto& [workloads, first] = found->second;
      sentences.push_back(
          fmt::format("{}: {}{}.", text, first, workloads > 1 ? fmt::format(" and {} more", workloads - 1) : ""));
    }
  }
  return sentences;
}

Condition progress(const Tally& tally) {
  using enum Membership::State;
  const int done = count_of(tally, enrolled);
  const int left = count_of(tally, waiting);
  const int blocked = count_of(tally, name_taken) + count_of(tally, beside_upstream);
  std::vector<std::string> sentences = exceptions_in(tally);
  sentences.insert(sentences.begin(), fmt::format("{} of {} workloads are enrolled.", done, done + left + blocked));
  if (!tally.failure.empty()) {
    sentences.push_back("A VPA could not be written: " + tally.failure);
  }
  const bool stuck = !tally.failure.empty() || (left == 0 && blocked > 0);
  const std::string reason = stuck ? "Blocked" : left > 0 ? "InProgress" : "Complete";
  return {"Enrolled", reason == "Complete" ? "True" : "False", reason, fmt::to_string(fmt::join(sentences, " "))};
}

nlohmann::json encode_condition(const Condition& condition, const std::vector<Condition>& stored, Time now) {
  const auto before = std::ranges::find(stored, condition.type, &Condition::type);
  const bool same = before != stored.end() && before->status == condition.status;
  return {{"type", condition.type},
          {"status", condition.status},
          {"reason", condition.reason},
          {"message", condition.message},
          {"lastTransitionTime", to_rfc3339(same ? before->changed : now)}};
}

}  // namespace

int count_of(const Tally& tally, Membership::State state) {
  const auto found = tally.states.find(state);
  return found == tally.states.end() ? 0 : found->second.workloads;
}

kube::Request write_status(const StoredPolicy& policy, const Tally& tally, Time now) {
  using enum Membership::State;
  const SizingPolicy& spec = *policy.spec;
  int applied = 0;
  for (const auto& [state, count] : tally.states) {
    applied += count.workloads;
  }
  auto conditions = nlohmann::json::array({encode_condition(validity(spec), policy.conditions, now)});
  if (spec.creates_vpas) {
    conditions.push_back(encode_condition(progress(tally), policy.conditions, now));
  }
  const nlohmann::json status{{"observedGeneration", spec.generation},
                              {"selected", tally.selected},
                              {"applied", applied},
                              {"enrolled", count_of(tally, enrolled)},
                              {"waiting", count_of(tally, waiting)},
                              {"withOwnVPA", count_of(tally, own_vpa)},
                              {"conditions", conditions}};
  return kube::patch(kube::path_of(sizing_policy_api, "", sizing_policy_plural, spec.name, "status"),
                     kube::Patch::merge, json_text({{"metadata", {{"uid", policy.uid}}}, {"status", status}}));
}

}  // namespace snug::fleet
