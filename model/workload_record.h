#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/pod_record.h"
#include "model/reason.h"
#include "model/resources.h"

namespace snug {

/// What a resize with the policy `NotRequired` was seen to do to a container.
enum class Verdict : std::uint8_t { untried, free, restarts };

/// An eviction or a restarting resize that has not ended yet. Pod authors cannot write this list, so it alone
/// entitles snug to renew or remove an entry in a PDB's status.
struct Disruption {
  std::string pod;
  std::string uid;
  Time at;
  bool eviction = false;

  std::string pdb;
  Time stamp;           ///< The value of snug's entry in `disruptedPods`.
  Time previous_stamp;  ///< Its value before the latest renewal, which may not have arrived.

  Time newest_pod;  ///< A pod created after this is a replacement. By the API server's clock.
  Sizes expected;   ///< The replacement's size.

  bool operator==(const Disruption&) const = default;
};

/// Set while replacements arrive unchanged, or find no node.
struct EvictionBackoff {
  Time until;
  int count = 1;

  bool operator==(const EvictionBackoff&) const = default;
};

/// A new pod that snug had sized was refused.
struct PodRefusal {
  Time at;     ///< The latest that has been answered.
  Time since;  ///< From when, and until when, new pods get the template's size.
  Time until;
  int count = 1;
  bool template_too = false;  ///< One of those was refused as well, so size was not the cause.
  std::string message;

  bool operator==(const PodRefusal&) const = default;
};

struct PastChange {
  Time at;
  std::string pod;
  Reason reason{};
  bool eviction = false;
  Sizes from;  ///< Only the containers that changed.
  Sizes to;

  bool operator==(const PastChange&) const = default;
};

/// Until when each value is at least the template's, since there was trouble below that.
struct Trouble {
  PerResource<Time> requests;
  PerResource<Time> limits;
  std::string sign;  ///< What was last seen, for people: it follows the container's name.

  bool operator==(const Trouble&) const = default;
};

/// What scales on a resource's utilisation.
enum class Scaler : std::uint8_t { none, hpa, keda };

/// The requests that `lean` has lowered under an HPA.
struct UnderHpa {
  ByName<Amounts> requests;
  Time changed;
  Time template_until;  ///< Set when the HPA reaches `maxReplicas`.

  bool operator==(const UnderHpa&) const = default;
};

/// What snug remembers about one workload. It lives in an annotation on the VPA.
struct WorkloadRecord {
  std::string template_fingerprint;  ///< The template that `verdicts` and `backoff` hold for.
  ByName<PerResource<Verdict>> verdicts;
  ByName<Floor> floors;  ///< Set after a decrease did harm. They bind new pods too.
  ByName<Trouble> troubles;
  Sizes templates;       ///< The largest template among the pods when they were last seen.
  ByName<Floor> raised;  ///< What a person has lately raised in the template.
  /// The HPAs last seen, and until when those that are gone still count. The empty name stands for all containers.
  ByName<PerResource<Scaler>> scalers;
  ByName<PerResource<Time>> hpa_until;
  UnderHpa under_hpa;
  Time no_following_until;  ///< Of CPU.
  Time no_memory_following_until;
  std::vector<Disruption> disruptions;
  std::optional<EvictionBackoff> backoff;
  std::optional<PodRefusal> refusal;
  std::vector<PastChange> changes;  ///< Ten routine ones and ten that mattered, oldest first.

  bool operator==(const WorkloadRecord&) const = default;
};

auto& no_following_until(auto& record, Resource resource) {
  return resource == Resource::cpu ? record.no_following_until : record.no_memory_following_until;
}

inline bool refusal_stands(const WorkloadRecord& record, Time now) {
  return record.refusal && now < record.refusal->until;
}

}  // namespace snug
