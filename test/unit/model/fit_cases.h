#pragma once

#include <cstdint>

#include "test/unit/model/scene.h"

namespace snug::test {

inline constexpr Time case_time{std::chrono::days(20000)};

/// A random workload in random surroundings. Its pods are as the API server would have stored them, but the LimitRanges
/// and quotas may have come later.
struct FitCase {
  Pod origin;   ///< The template.
  Pod running;  ///< Made from it, and perhaps resized since.
  Vpa vpa;
  Ask use;        ///< No more than the peaks that the VPA knows of.
  Around around;  ///< Has the other replicas, but neither of these pods.
};

FitCase random_fit_case(std::uint32_t seed);

/// The pod on a node, with its spec in force.
Pod started(Pod pod);

/// `around`, which then lists the pod and charges it to its quotas.
Around with_pod(Around around, const Pod& pod);

}  // namespace snug::test
