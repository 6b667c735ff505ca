#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "model/constraints.h"
#include "model/pod_record.h"
#include "updater/change.h"

namespace snug {

/// A stored count plus one. It stops growing long before it could overflow.
int one_more(int count);

/// `first`, doubled for each count after the first, up to `longest`.
Duration back_off(Duration first, int count, Duration longest = std::chrono::hours(24));

/// Adds a refusal, in place of an earlier one of the same values for the same reason.
void remember(PodRecord& record, Refusal refusal);

/// When snug may ask again even though nothing has changed.
Time expiry_of(const Refusal& refusal);

/// Changes when the LimitRanges or the quotas do.
std::uint32_t digest_of(std::span<const LimitRangeItem> limit_ranges, std::span<const Quota> quotas);

/// Whether the refused resize changed this resource of this container.
bool concerns(const Refusal& refusal, const Change& change);

/// Why a kubelet that says `message` finds a resize Infeasible.
Reason infeasible_for(std::string_view message);

/// The one resource that was in the way, if the message names it or no other was asked for.
std::optional<Resource> resource_at_fault(const Refusal& refusal);

/// Whether `changes` would ask again for all that was refused, or for much the same.
bool repeats(const Refusal& refusal, std::span<const Change> changes);

}  // namespace snug
