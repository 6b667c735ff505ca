#pragma once

#include <chrono>
#include <string>

#include "model/pod.h"
#include "model/workload_record.h"

/// Edits to the records, and questions about them, that several rules share.
namespace snug::planning {

inline constexpr Duration floor_lasts = std::chrono::hours(24);
/// How long after a decrease harm is put down to it.
inline constexpr Duration harm_watch = std::chrono::minutes(15);

void raise_floor(ByName<Floor>& floors, const std::string& container, const Resources& size, Reason reason, Time until);

/// Keeps the last few changes, each with only the containers that it changed. Routine ones never push out those
/// that answered a kill or trouble, or that restored the template.
void log_change(WorkloadRecord& record, PastChange change);

/// Sets the size that harm would bring back after a resize to `to`.
void watch_decreases(Resize& resize, const std::optional<Resize>& previous, const Sizes& to, Time now);

bool restarted_since(const Resize& resize, const Container& container);

}  // namespace snug::planning
