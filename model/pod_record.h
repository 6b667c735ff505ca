#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/reason.h"
#include "model/resources.h"

namespace snug {

/// A size that snug does not go below for a while.
struct Floor {
  Resources size;
  Time until;
  Reason reason = Reason::floor;  ///< What last raised it.

  bool operator==(const Floor&) const = default;
};

/// Empty if there is none, or it has expired.
inline const Resources& floor_in(const ByName<Floor>& floors, std::string_view container, Time now) {
  static constexpr Resources none;
  const Floor* floor = find_in(floors, container);
  return floor != nullptr && now < floor->until ? floor->size : none;
}

/// The latest resize of a pod, from just before it is sent until it has been watched for harm.
struct Resize {
  enum class Phase : std::uint8_t { sent, withdrawn, applied };

  Phase phase = Phase::sent;
  Reason reason{};
  Time sent;
  Time changed;  ///< When it entered its phase.
  Sizes from;
  Sizes good;  ///< The size before the recent decreases, which harm brings back until `watch_until`.
  Time watch_until;
  ByName<int> restart_counts;
  bool was_ready = false;
  bool was_stable = false;  ///< Ready, and no container had restarted lately.
  bool restarts = false;    ///< It is expected to restart a container.
  std::string pdb;          ///< Where it reserves a disruption, if anywhere.

  bool operator==(const Resize&) const = default;
};

/// One container's emergency raises within a day.
struct Raises {
  Time since;
  Bytes first_limit;  ///< The limit before the first of them.
  Time last_kill;     ///< The latest kill that has been answered.
  Bytes last_hit;     ///< The limit that this kill hit.
  int kills = 0;
  Bytes early_base;         ///< The limit before the first raise without a kill; zero if there was none.
  bool while_down = false;  ///< The latest limit change found the container down, so it may not be in effect.

  bool operator==(const Raises&) const = default;
};

/// A change that the API server or the kubelet turned down.
struct Refusal {
  Reason reason{};
  Sizes asked;  ///< Only the values that would have changed.
  Time at;
  int count = 1;
  std::uint32_t inputs = 0;  ///< A digest of the LimitRanges and quotas at the time.
  std::string message;

  bool operator==(const Refusal&) const = default;
};

/// Calls that failed for a passing cause.
struct Failures {
  Reason reason{};
  Time last;
  int count = 1;
  std::string message;

  bool operator==(const Failures&) const = default;
};

/// What snug remembers about one pod. It lives in an annotation, which the pod's author can write too.
struct PodRecord {
  Sizes original;             ///< Before snug first changed them.
  bool from_webhook = false;  ///< `original` is how the pod reached snug's webhook, so no autoscaler had cut it.
  Sizes intended;             ///< What snug last gave or found, so any other size is somebody else's doing.
  std::optional<Resize> resize;
  ByName<Floor> floors;
  ByName<Raises> raises;
  std::vector<std::string> followed;  ///< Containers whose CPU request left its aim to follow the load.
  /// Where a CPU request that is boosted or follows the load goes, should the VPA be deleted.
  ByName<Millicores> last_aims;
  ByName<Bytes> followed_memory;  ///< Containers whose memory request follows use, and where it goes in that case.
  ByName<Duration> boosts;        ///< How long each boost lasts once the pod is Ready, for the same case.
  std::vector<Refusal> refusals;
  std::optional<Failures> failures;

  bool operator==(const PodRecord&) const = default;
};

}  // namespace snug
