#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/inspect/snapshot.h"
#include "model/fit.h"
#include "recommender/advice.h"
#include "updater/action.h"

namespace snug::explain {

/// One resource's way from usage to the size of a new pod.
template <Unit U>
struct Way {
  std::optional<U> template_request;
  std::optional<U> template_limit;
  std::optional<Evidence<U>> evidence;
  std::optional<U> recomputed;  ///< The target that the evidence gives.
  std::optional<U> uncapped;    ///< From here to `target_once_on`, as published.
  std::optional<U> target;
  std::optional<U> lower_bound;
  std::optional<U> upper_bound;
  std::optional<U> target_once_on;
  std::vector<Cut> cuts;
  std::optional<U> request;  ///< Of a new pod, as is `limit`.
  std::optional<U> limit;
  std::string_view limit_rule;        ///< Or `RequestsOnly`, which outranks it.
  std::optional<U> forecast_request;  ///< Of the newest pod, or with none of the next.
  std::optional<U> forecast_limit;
  bool follows_use = false;
};

struct ContainerStory {
  std::string name;
  std::string left_alone;  ///< Why snug does not size it, if it does not.
  bool young = false;
  bool in_place = false;  ///< The forecast is for a running pod.
  std::optional<ContainerEvidence> history;
  PerResource<Way<Millicores>, Way<Bytes>> ways;
  ByName<OwnSize> heavy_nodes;
};

struct PodOutlook {
  std::string name;
  Sizes sizes;
  Sizes from_template;
  Sizes forecast;
  bool in_place = false;  ///< Else the forecast is its replacement's.
  std::optional<Action> action;
  std::vector<Hold> holds;
  std::string idle;  ///< Why nothing happens, if there is neither an action nor a hold.
};

/// One of the settings that a flag, a sizing policy or an annotation can give.
struct Setting {
  std::string_view key;    ///< For programs.
  std::string_view title;  ///< For people.
  std::string value;
  Origin origin{};
  std::string source;  ///< The name of the flag, policy or annotation; or why the default is this one.
};

struct Explanation {
  const Vpa* vpa = nullptr;
  const inspect::Install* recommender = nullptr;
  const inspect::Install* updater = nullptr;
  std::optional<AlgorithmChoice> choice;  ///< Empty without a history.
  std::vector<Setting> settings;
  std::vector<std::string> problems;  ///< While there is one, nothing happens.
  std::vector<std::string> notes;     ///< Where this may differ from what the controller does.
  std::vector<ContainerStory> containers;
  std::vector<Cut> cuts;    ///< Those that concern the whole pod.
  std::vector<Hold> holds;  ///< Those that concern the whole workload.
  std::vector<PodOutlook> pods;
  std::vector<Condition> conditions;  ///< Those that say more than the holds do.
};

/// It changes only those fields of the cache that come from the controller's flags.
Explanation explain(inspect::Snapshot& snapshot, const Vpa& vpa);

/// For an explanation whose `vpa`, `recommender`, `updater` and `choice` are filled in.
std::vector<Setting> settings_of(const Explanation& explanation);

/// Whether something that a person could fix holds the workload back.
bool needs_attention(const Explanation& explanation);

/// `resize`, `restart`, `evict`, or `record` for an action that changes no size.
std::string_view verb_of(const Action& action);

}  // namespace snug::explain
