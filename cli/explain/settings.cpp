#include "cli/explain/explanation.h"
#include "cli/output/text.h"
#include "model/sizing_policy.h"

namespace snug::explain {
namespace {

/// Flags and annotations share their names.
std::string source_of(Origin origin, const std::string& name, const Vpa& vpa) {
  if (origin == Origin::sizing_policy) {
    return vpa.sizing_policy->name;
  }
  return origin == Origin::by_default ? "" : (origin == Origin::flag ? "--" : "snug.vpa/") + name;
}

Setting algorithm_of(const Explanation& explanation, const VpaSettings& settings) {
  const Vpa& vpa = *explanation.vpa;
  const Origin origin = settings.origins.algorithm;
  Algorithm algorithm = settings.algorithm.value_or(vpa.observed ? vpa.observed->algorithm : Algorithm::adaptive);
  std::string source = source_of(origin, "algorithm", vpa);
  if (const auto& choice = explanation.choice; choice && origin == Origin::by_default) {
    algorithm = choice->algorithm;
    if (choice->source == AlgorithmChoice::Source::tuned_estimate) {
      source = "its estimate is tuned";
    } else if (choice->source == AlgorithmChoice::Source::inherited) {
      source = "the history is upstream's";
    }
  }
  return {"algorithm", "Algorithm", std::string(name_of(algorithm)), origin, source};
}

}  // namespace

std::vector<Setting> settings_of(const Explanation& explanation) {
  const Vpa& vpa = *explanation.vpa;
  const VpaSettings recommenders = settings_for(vpa, explanation.recommender->settings);
  const VpaSettings updaters = settings_for(vpa, explanation.updater->settings);
  std::vector<Setting> settings;
  if (!has_foreign_targets(vpa)) {
    const Origin origin = recommenders.origins.min_history;
    settings = {algorithm_of(explanation, recommenders),
                {"minHistory", "Min history", output::readable(recommenders.min_history), origin,
                 source_of(origin, "min-history", vpa)}};
  }
  for (const Resource resource : {Resource::cpu, Resource::memory}) {
    const bool cpu = resource == Resource::cpu;
    const Origin origin = of(updaters.origins.limits, resource);
    settings.push_back({cpu ? "cpuLimitRule" : "memoryLimitRule", cpu ? "CPU limit" : "Memory limit",
                        std::string(name_of(of(updaters.limit_rules, resource))), origin,
                        source_of(origin, "limits", vpa)});
  }
  if (const auto& policy = vpa.sizing_policy; policy && policy->windows) {
    settings.push_back({"disruptionWindows", "Disruptions", output::count_of(policy->windows->size(), "window"),
                        Origin::sizing_policy, policy->name});
  }
  return settings;
}

}  // namespace snug::explain
