#pragma once

#include <string>
#include <string_view>

#include "cluster/cache/cache.h"
#include "updater/plan.h"

namespace snug::fuzz {

/// Each file in `targets/` defines this. A crash, an exception or a broken `require` is a finding.
void try_input(std::string_view input);

void require(bool met, int line = __builtin_LINE());

/// The time at which the seeds are set.
inline constexpr Time noon = std::chrono::sys_days(std::chrono::year(2026) / 1 / 2) + std::chrono::hours(12);

/// Watch lines of a Deployment `shop/web`, with its pods, VPA, PDB and node.
const std::string& shop();

/// Decodes watch lines into the cache, each by its object's kind.
void watch(std::string_view lines, Cache& cache);

Plan plan_for(const Cache& cache, const Vpa& vpa);

}  // namespace snug::fuzz
