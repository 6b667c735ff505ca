#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace snug {

/// Why snug acts, or does less than the target asks. Each has a row in `reason.cpp` and in `docs/reasons.md`.
enum class Reason : std::uint8_t {
  // What fit cuts.
  min_allowed,
  max_allowed,
  requests_only,
  hpa_conflict,
  limit_range,
  quota,
  node_size,
  pod_resources,
  qos_class,
  memory_in_use,
  usage_unknown,

  // Why the updater acts.
  outside_bounds,

  // Why the updater waits.
  pdb_exhausted,
};

struct ReasonText {
  Reason reason;
  std::string_view name;  ///< CamelCase, as in Events, conditions and metric labels.
  std::string_view meaning;
  std::string_view fix;  ///< Empty where nothing needs fixing.
};

std::span<const ReasonText> all_reasons();
const ReasonText& text_of(Reason reason);

}  // namespace snug
