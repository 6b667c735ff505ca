#pragma once

#include <cstddef>

#include "model/resources.h"
#include "recommender/needs.h"
#include "recommender/peaks.h"

/// A DaemonSet's pods differ by node. Each reading goes either into the history that they share, or into that of a
/// heavy node. A node that stops being heavy hands its memory peaks over, so no use is ever left uncovered.
///
/// Here memory counts by its peak, and CPU by its mean over about half an hour.
namespace snug {

/// In all of a workload's containers together, so that what is published has a bound.
inline constexpr std::size_t most_heavy_nodes = 100;

/// One running container's CPU over about the last half hour.
struct SustainedCpu {
  float mean = 0;
  float covered = 0;  ///< The share of that time which its samples stand for.
};

/// `span` is the time since that container's previous sample.
void add_to(SustainedCpu& cpu, Millicores used, Duration span);

/// Zero until the whole time is covered.
Millicores level_of(const SustainedCpu& cpu);

struct HeavyNode {
  Days days;  ///< Only for the resources in which it is heavy.
  Bytes killed_at;
  KillLimit kill_limit;
  KillCap kill_cap;
  Time absent_since;  ///< Zero while the node has a pod.

  bool operator==(const HeavyNode&) const = default;
};

struct NodeHistory {
  Days usual;     ///< What the median pod used.
  Days left_out;  ///< The CPU of heavy nodes that were too many to remember.
  ByName<HeavyNode> heavy;

  bool operator==(const NodeHistory&) const = default;
};

/// Above this a pod is heavy: a fifth more than `usual`, and enough more to be worth a size of its own.
template <Unit U>
U heavy_above(U usual) {
  constexpr Totals least_excess{50_m, 16_Mi};
  return std::max(scale_down(usual, 6, 5), usual + least_excess.of<U>());
}

/// How much more than usual the node needs, in one figure for both resources.
Bytes excess_of(const HeavyNode& node, const Amounts& usual, Time now);

/// Adds what another history of the container has shown.
void merge(HeavyNode& node, const HeavyNode& other);
void merge(NodeHistory& nodes, const NodeHistory& other);

/// The excess up to which nodes have to go, so that no more than `most_heavy_nodes` stay. Empty if all may.
std::optional<Bytes> excess_left_out(std::vector<Bytes> excesses);

}  // namespace snug
