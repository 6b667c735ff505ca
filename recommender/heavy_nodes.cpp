#include "recommender/heavy_nodes.h"

#include <algorithm>
#include <cmath>

namespace snug {

void add_to(SustainedCpu& cpu, Millicores used, Duration span) {
  const double share = std::min(std::chrono::duration<double>(span) / std::chrono::minutes(30), 1.0);
  const double covered = std::min(cpu.covered + share, 1.0);
  cpu = {.mean = static_cast<float>(std::lerp(cpu.mean, units_of(used), share / covered)),
         .covered = static_cast<float>(covered)};
}

Millicores level_of(const SustainedCpu& cpu) {
  return cpu.covered < 1 ? 0_m : std::max(truncated<Millicores>(cpu.mean), 1_m);
}

Bytes excess_of(const HeavyNode& node, const Amounts& usual, Time now) {
  // Nodes commonly have 4Gi for each core.
  constexpr Bytes per_millicore = 4_Mi;
  const Amounts own = highest_of(node.days);
  const Bytes memory = std::max(or_zero<Bytes>(own), now < node.kill_limit.until ? node.kill_limit.limit : 0_B);
  const Millicores cpu = std::max(or_zero<Millicores>(own) - or_zero<Millicores>(usual), 0_m);
  return std::max(memory - or_zero<Bytes>(usual), 0_B) + per_millicore * cpu.count();
}

void merge(HeavyNode& node, const HeavyNode& other) {
  add_days(node.days, other.days);
  node.killed_at = std::max(node.killed_at, other.killed_at);
  node.kill_limit = {.limit = std::max(node.kill_limit.limit, other.kill_limit.limit),
                     .until = std::max(node.kill_limit.until, other.kill_limit.until)};
  node.kill_cap = std::ranges::max(node.kill_cap, other.kill_cap, {}, &KillCap::until);
}

void merge(NodeHistory& nodes, const NodeHistory& other) {
  add_days(nodes.usual, other.usual);
  add_days(nodes.left_out, other.left_out);
  for (const auto& [name, node] : other.heavy) {
    merge(nodes.heavy[name], node);
  }
}

std::optional<Bytes> excess_left_out(std::vector<Bytes> excesses) {
  if (excesses.size() <= most_heavy_nodes) {
    return std::nullopt;
  }
  const auto first_out = excesses.begin() + most_heavy_nodes;
  std::ranges::nth_element(excesses, first_out, std::greater());
  return *first_out;
}

}  // namespace snug
