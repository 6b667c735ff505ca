#pragma once

#include <cstdint>
#include <optional>

#include "model/units.h"

namespace snug {

/// Load is judged by each container's mean over slots of this length, whatever the sampling step.
inline constexpr Duration load_slot = std::chrono::minutes(5);

/// Slots end on their boundary, as a sample tells of the time before it.
inline std::int64_t slot_of(Time at) { return (at.time_since_epoch() - std::chrono::milliseconds(1)) / load_slot; }

/// One running container's CPU usage in the slot that is still open.
struct SlotUsage {
  float mean = 0;   ///< Millicores.
  float slots = 0;  ///< The time that its samples stand for.
};

/// `span` is the time since that container's previous sample.
void add_to(SlotUsage& usage, Millicores used, Duration span);

/// The recent CPU load of one replica among equals, in millicores.
struct Load {
  double level = 0;      ///< The mean of about the last ten minutes.
  double deviation = 0;  ///< How far from the level a replica has been, over about a day.
  double latest = 0;
  double slots = 0;  ///< How much has been seen.

  bool operator==(const Load&) const = default;
};

/// Gathers the replicas' usage in one slot, so that their number plays no part.
class LoadUpdate {
 public:
  explicit LoadUpdate(const Load& before) : before_(before) {}

  void add(const SlotUsage& replica);
  Load result() const;

 private:
  Load before_;
  double weight_ = 0;
  double sum_ = 0;
  double deviation_sum_ = 0;
  double slots_ = 0;
};

/// Whether enough has been seen to follow it.
bool is_known(const Load& load);

/// The request that follows `load`. It stays at `current` unless that is too low, or `may_lower` and it is well above.
Millicores following_request(const Load& load, std::optional<Millicores> current, bool may_lower);

}  // namespace snug
