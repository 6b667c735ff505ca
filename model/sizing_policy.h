#pragma once

#include <bitset>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/selector.h"
#include "model/vpa.h"

namespace snug {

/// A time of the week in which pods may be restarted or evicted, by the clocks of `time_zone`.
struct DisruptionWindow {
  std::bitset<7> days;  ///< On which it opens, from Monday.
  std::chrono::minutes from{};
  std::chrono::minutes to{};  ///< Of the next day, unless it is after `from`.
  std::string time_zone;

  bool operator==(const DisruptionWindow&) const = default;
};

/// A platform team's rules for all the workloads that it selects.
struct SizingPolicy {
  std::string name;
  std::int64_t generation = 0;

  /// Empty where the selector cannot be read.
  std::optional<Selector> namespaces = Selector{};
  std::optional<Selector> workloads = Selector{};
  int priority = 0;

  std::optional<UpdateMode> creates_vpas;  ///< In this mode.
  std::optional<Algorithm> algorithm;
  LimitRules limits;
  std::optional<Duration> min_history;
  /// Those that can be read. Empty if the policy sets none, and so allows disruptions at any time.
  std::optional<std::vector<DisruptionWindow>> windows;

  std::vector<std::string> problems;  ///< What is wrong with the spec, each with its field path.

  bool operator==(const SizingPolicy&) const = default;
};

/// The API server gives every namespace this label.
inline constexpr std::string_view namespace_name_label = "kubernetes.io/metadata.name";

/// These two take the labels of the namespace, and of the workload.
bool selects_namespace(const SizingPolicy& policy, const Labels& ns);
bool selects(const SizingPolicy& policy, const Labels& ns, const Labels& workload);

/// Whether its selector asks for that namespace by name.
bool names_namespace(const SizingPolicy& policy, std::string_view ns);

/// By the higher priority, then the first name.
bool outranks(const SizingPolicy& a, const SizingPolicy& b);

}  // namespace snug
