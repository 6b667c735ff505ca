#pragma once

#include <optional>

#include "model/pod.h"
#include "model/template.h"
#include "recommender/estimate.h"

namespace snug {

/// The most that start-ups took. Time alone never lowers it, only later start-ups that took less: two rounds of
/// them, each over a week apart, since sampling may miss the peak of one.
template <Unit U>
struct StartUpPeak {
  U latest;
  U earlier;
  Time since;

  U value() const { return std::max(latest, earlier); }

  void add(U used, Time at) {
    if (at - since > std::chrono::days(8)) {
      *this = {.earlier = latest, .since = at};
    }
    latest = std::max(latest, used);
  }

  bool operator==(const StartUpPeak&) const = default;
};

/// The CPU that its owner gave a container which a probe kills if it boots too slowly. Zero for any other.
struct ProbedCpu {
  Millicores request;
  Millicores limit;

  bool operator==(const ProbedCpu&) const = default;
};

/// How far one day's kills may raise a container. Each raises the limit that the next one proves, so without this a
/// leak would eat the node.
struct KillCap {
  Time until;
  Bytes limit;
  Bytes request;  ///< The one that `Proportional` turns into `limit`.

  bool operator==(const KillCap&) const = default;
};

/// The last limit that a kill called for. It is never forgotten, as it bounds how far use alone raises a limit.
struct KillLimit {
  Bytes limit;
  Time until;  ///< Until then no limit is below it.

  bool operator==(const KillLimit&) const = default;
};

/// What a container needs whatever it uses now.
struct Needs {
  /// For CPU, the limit that probe kills have asked for.
  PerResource<StartUpPeak<Millicores>, StartUpPeak<Bytes>> start_up;
  ProbedCpu probed;
  Bytes runtime;
  Bytes killed_at;  ///< The highest size that a kill has proved too small, for as long as that kill is in the week.
  Bytes after_kill;
  std::int64_t kill_hours_left = 0;
  KillCap kill_cap;
  KillLimit kill_limit;

  bool operator==(const Needs&) const = default;
};

/// Whether the run ended too soon to have been anything but a start-up.
bool ended_starting(const Termination& run);

ProbedCpu probed_cpu(const Container& container, const Template& origin);

/// The target below which the container's runtime would not have the memory that it counts on; zero if none.
/// `in_ratio` says, here and below, that the limit keeps the template's ratio to the target, and so falls with it.
Bytes runtime_need(const Container& container, const Template& origin, bool in_ratio);

/// A probe ended a start-up under that CPU limit.
void add_slow_start(Needs& needs, std::optional<Millicores> limit, Time at);

/// Starts a day's cap from the limit that was `hit`, unless one is running.
void cap_kills(KillCap& cap, const Template& origin, Bytes hit, Time at);

/// The most that the target may be under the cap.
inline Bytes most_under(const KillCap& cap, bool in_ratio) { return in_ratio ? cap.request : cap.limit; }

/// Usage that presses on a limit raises the estimate too, so the cap binds all of it. It leaves room for `published`,
/// for the runtime and for `sampled`, the peak that was really seen.
void apply_cap(const Needs& needs, bool in_ratio, Bytes sampled, std::optional<Bytes> published, Time now,
               Estimate<Bytes>& estimate);

/// While a kill is the most that the week has seen, its bump takes the place of every other margin. The limit rises
/// to the target, so anything more would bump that kill twice. `apply_needs` adds the bump.
void bump_once(const Needs& needs, Bytes peak, Estimate<Bytes>& estimate);

void call_for(KillLimit& kill_limit, Bytes limit, Time at);

void add_kill(Needs& needs, Bytes killed_at, Bytes needed);

/// Adds what another history of the container has shown. What follows from the pods' spec stays as it is.
void merge(Needs& needs, const Needs& other, Time now);

/// The week has moved on by that many hours.
void age(Needs& needs, std::size_t hours);

/// The least memory request of a container that is starting.
Bytes memory_to_start(const Needs& needs);

/// `boots_apart` says that new pods get more CPU than the target until they are up.
void apply_needs(const Needs& needs, bool cpu_in_ratio, bool boots_apart, Estimates& estimates);

}  // namespace snug
