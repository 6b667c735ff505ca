#pragma once

#include <cstdint>

#include "controller/loops/context.h"
#include "controller/loops/key_queue.h"

namespace snug {

/// From best to worst.
enum class Written : std::uint8_t { done, stale, failed };

/// Sends a write of a VPA. The cache takes in what comes back, and a failure is logged.
Task<Written> write_vpa(const Context& context, kube::Request request, Urgency urgency);

/// A stale write is decided again as soon as the watch has had time to catch up.
Next next_after(Written written);

}  // namespace snug
