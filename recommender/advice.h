#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/reason.h"
#include "model/vpa.h"

namespace snug {

struct AlgorithmChoice {
  enum class Source : std::uint8_t { annotation, sizing_policy, flag, tuned_estimate, inherited, by_default };

  Algorithm algorithm = Algorithm::adaptive;
  Source source = Source::by_default;

  bool operator==(const AlgorithmChoice&) const = default;
};

/// Something that the VPA's owner should know, shown as a condition while it lasts.
struct Note {
  Reason reason{};
  std::string container;
  std::string detail;  ///< For people. Any figure in it changes rarely, as each change is a write.
};

/// What decided a target, before the policy's bounds.
enum class Basis : std::uint8_t {
  unknown,
  percentile,
  busy_hours,
  peak,
  young_history,
  kill,
  start_up,
  runtime,
  minimum
};

/// Completes "The target comes from ...".
std::string_view describe(Basis basis);

/// The way from usage to one target: `observed`, plus a margin, makes `estimate`.
template <Unit U>
struct Evidence {
  Basis basis = Basis::unknown;
  U observed;
  U estimate;
};

struct ContainerEvidence {
  PerResource<Evidence<Millicores>, Evidence<Bytes>> targets;
  std::optional<Time> first_sample;
  std::optional<Time> last_sample;
  std::optional<Time> last_kill;
};

/// All that the recommender has to say about one VPA.
struct Advice {
  AlgorithmChoice choice;
  Recommendation recommendation;
  /// Equal to the VPA's own for as long as that needs no rewriting.
  std::optional<Following> following;
  /// The same: its values stay the VPA's own for as long as those are right.
  Observed observed;
  std::vector<Note> notes;
  ByName<ContainerEvidence> evidence;
};

}  // namespace snug
