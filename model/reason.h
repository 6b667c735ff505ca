#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/units.h"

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
  runtime_memory,
  startup_cpu,
  limit_range_defaults,
  limit_exceeds_nodes,
  cpu_in_use,
  memory_volume,
  cannot_restart,
  template_unknown,
  growth_capped,
  guaranteed_waste,
  limit_below_template,
  limit_not_removed,

  // What keeps an aim above the target.
  low_confidence,
  template_raised,
  trouble_below_template,
  restoring,
  restore_needs_restart,

  // Why the updater acts.
  off_target,
  following_load,
  outside_bounds,
  drifted,
  quick_oom,
  oom_killed,
  near_limit,
  raise_ineffective,
  harm_after_decrease,
  unschedulable,
  boost_ended,
  limit_returned,
  request_returned,
  room_given_back,
  target_changed,
  resize_deferred,
  resize_infeasible,
  node_refuses_resize,
  resize_stuck,
  limit_below_usage,
  state_recorded,
  restart_under_way,
  restart_over,

  // Why the updater waits.
  paused,
  outside_window,
  newly_enrolled,
  new_vpa,
  boosted,
  resize_under_way,
  canary_under_way,
  cooling_down,
  soaking,
  rollout,
  floor,
  within_bounds,
  eviction_requirements,
  min_replicas,
  eviction_tolerance,
  pdb_exhausted,
  pdb_stale,
  pdb_overlap,
  pdb_sync_failed,
  pdb_forbidden,
  rate_limited,
  running_job,
  do_not_disrupt,
  sidecar,
  other_revision,
  no_room,
  pinned_to_node,
  admission_down,
  outside_webhook,
  replacement_unchanged,
  replacement_refused,
  pod_refused,
  waiting_for_node,
  cache_stale,

  // What the recommender notes.
  usage_stale,
  killed_at_max_allowed,

  // Why a change cannot be made in place.
  in_place_disabled,
  resize_unsupported,
  limit_decrease_unsupported,
  limit_read_at_start,
  raise_needs_restart,
  restarts_on_resize,
  side_effects,
  resize_refused,
  api_error,
  leak_suspected,
  node_out_of_memory,
  state_unreadable,

  // What the controller finds.
  usage_source_failing,
  history_unavailable,
  history_not_found,
  checkpoint_unreadable,
  policy_ignored,
  sizing_policy_invalid,
  overlapping_vpa,
  upstream_active,
};

struct ReasonText {
  Reason reason;
  std::string_view name;  ///< CamelCase, as in Events, conditions and metric labels.
  std::string_view meaning;
  std::string_view fix;  ///< Empty where nothing needs fixing.
};

const ReasonText& text_of(Reason reason);
std::optional<Reason> parse_reason(std::string_view name);

/// Whether an operator should act on it. Some fixes only free more capacity, or leave a default that works.
bool calls_for_a_fix(Reason reason);

/// One way in which a size differs from the target, or a limit from its rule.
struct Cut {
  std::string container;  ///< Empty if it concerns the whole pod.
  std::optional<Resource> resource;
  Reason reason{};
  std::string detail;  ///< The figures behind it, for people.

  bool operator==(const Cut&) const = default;
};

}  // namespace snug
