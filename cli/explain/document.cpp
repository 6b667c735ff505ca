#include <array>
#include <functional>

#include "cli/explain/views.h"
#include "model/sizing_policy.h"

namespace snug::explain {
namespace {

using output::Value;

Value of_reason(Reason reason, const std::string& detail) {
  const ReasonText& text = text_of(reason);
  return Value::object({{"reason", text.name},
                        {"meaning", text.meaning},
                        {"detail", Value::or_null(detail)},
                        {"fix", Value::or_null(text.fix)}});
}

/// Of cuts or holds.
Value of_reasons(const auto& items) {
  return Value::list(items, [](const auto& item) { return of_reason(item.reason, item.detail); });
}

Value of_sizes(const Sizes& sizes) { return Value::object({sizes.begin(), sizes.end()}); }

template <Unit U>
Value of_way(const Way<U>& way) {
  return Value::object(
      {{"evidence", way.evidence ? Value::object({{"basis", describe(way.evidence->basis)},
                                                  {"observed", way.evidence->observed},
                                                  {"estimate", way.evidence->estimate},
                                                  {"target", way.recomputed}})
                                 : Value()},
       {"uncappedTarget", way.uncapped},
       {"target", way.target},
       {"lowerBound", way.lower_bound},
       {"upperBound", way.upper_bound},
       {"targetOnceOn", way.target_once_on},
       {"following", way.follows_use ? Value(way.forecast_request) : Value()},
       {"cuts", of_reasons(way.cuts)},
       {"request", way.request},
       {"limit", way.limit},
       {"limitRule", way.limit_rule},
       {"template", Value::object({{"request", way.template_request}, {"limit", way.template_limit}})},
       {"forecast", Value::object({{"request", way.forecast_request}, {"limit", way.forecast_limit}})}});
}

Value of_heavy_node(const std::pair<const std::string, OwnSize>& node) {
  const auto& [name, own] = node;
  return Value::object({{"node", name}, {"target", own.target}, {"memoryPeakBytes", own.memory_peak}});
}

Value of_container(const ContainerStory& story) {
  const ContainerEvidence history = story.history.value_or(ContainerEvidence{});
  return Value::object({{"name", story.name},
                        {"leftAlone", Value::or_null(story.left_alone)},
                        {"young", story.young},
                        {"firstSample", history.first_sample},
                        {"lastSample", history.last_sample},
                        {"lastKill", history.last_kill},
                        {"cpuMillicores", of_way(story.ways.cpu)},
                        {"memoryBytes", of_way(story.ways.memory)},
                        {"heavyNodes", Value::list(story.heavy_nodes, of_heavy_node)}});
}

Value of_pod(const PodOutlook& pod) {
  const auto& action = pod.action;
  return Value::object({{"name", pod.name},
                        {"sizes", of_sizes(pod.sizes)},
                        {"template", of_sizes(pod.from_template)},
                        {"forecast", of_sizes(pod.forecast)},
                        {"forecastInPlace", pod.in_place},
                        {"next", action ? Value::object({{"action", verb_of(*action)},
                                                         {"why", of_reason(action->reason, action->evidence)},
                                                         {"sizes", of_sizes(action->to)}})
                                        : Value()},
                        {"holds", of_reasons(pod.holds)},
                        {"idle", Value::or_null(pod.idle)}});
}

Value of_change(const PastChange& change) {
  return Value::object({{"time", change.at},
                        {"pod", change.pod},
                        {"action", change.eviction ? "evict" : "resize"},
                        {"reason", text_of(change.reason).name},
                        {"from", of_sizes(change.from)},
                        {"to", of_sizes(change.to)}});
}

Value of_condition(const Condition& condition) {
  return Value::object({{"type", condition.type}, {"message", condition.message}});
}

Value of_settings(const std::vector<Setting>& settings) {
  constexpr std::array origins = {"default", "flag", "policy", "annotation"};
  Value::Members members;
  for (const Setting& setting : settings) {
    members.emplace_back(setting.key, Value::object({{"value", setting.value},
                                                     {"from", origins.at(static_cast<std::size_t>(setting.origin))},
                                                     {"source", Value::or_null(setting.source)}}));
  }
  return Value::object(members);
}

Value of_explanation(const Explanation& explanation) {
  const Vpa& vpa = *explanation.vpa;
  return Value::object({{"namespace", vpa.key.ns},
                        {"name", vpa.key.name},
                        {"target", Value::object({{"kind", vpa.target_ref.kind}, {"name", vpa.target_ref.name}})},
                        {"mode", name_of(vpa.mode)},
                        {"algorithm", explanation.choice ? Value(name_of(explanation.choice->algorithm)) : Value()},
                        {"flagsFrom", Value::object({{"recommender", Value::or_null(explanation.recommender->lease)},
                                                     {"updater", Value::or_null(explanation.updater->lease)}})},
                        {"sizingPolicy", vpa.sizing_policy ? Value(vpa.sizing_policy->name) : Value()},
                        {"settings", of_settings(explanation.settings)},
                        {"needsAttention", needs_attention(explanation)},
                        {"problems", Value::list(explanation.problems, std::identity{})},
                        {"containers", Value::list(explanation.containers, of_container)},
                        {"cuts", of_reasons(explanation.cuts)},
                        {"holds", of_reasons(explanation.holds)},
                        {"pods", Value::list(explanation.pods, of_pod)},
                        {"conditions", Value::list(explanation.conditions, of_condition)},
                        {"changes", Value::list(vpa.record.changes, of_change)},
                        {"notes", Value::list(explanation.notes, std::identity{})}});
}

}  // namespace

Value as_document(std::span<const Explanation> explanations, const std::vector<std::string>& warnings) {
  return Value::object(
      {{"items", Value::list(explanations, of_explanation)}, {"warnings", Value::list(warnings, std::identity{})}});
}

}  // namespace snug::explain
