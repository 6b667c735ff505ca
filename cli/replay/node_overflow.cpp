#include "cli/replay/node_overflow.h"

#include <algorithm>

namespace snug::replay {
namespace {

constexpr std::size_t pods_on_a_node = 15;
constexpr Duration node_slot = std::chrono::minutes(5);
constexpr std::size_t slots_between_nodes = std::chrono::hours(1) / node_slot;
constexpr std::size_t slots_a_node_lasts = std::chrono::days(1) / node_slot;
/// One stray timestamp must not take all memory.
constexpr Duration longest_compared = std::chrono::days(366);

/// One series from the end of its warm-up, so that series of different dates line up. A gap repeats the slot before.
struct Tenant {
  std::vector<double> peaks;                 ///< In each slot.
  std::vector<PerAlgorithm<double>> hourly;  ///< The request at the start of each hour.
};

Tenant tenant_of(const Result& result) {
  Tenant tenant;
  PerAlgorithm<double> requests{};
  const auto add_slot = [&](double peak) {
    if (tenant.peaks.size() % slots_between_nodes == 0) {
      tenant.hourly.push_back(requests);
    }
    tenant.peaks.push_back(peak);
  };
  for (const Row& row : in_time_order(result.trace.rows)) {
    if (row.at < result.scored_from || row.at >= result.scored_from + longest_compared) {
      continue;
    }
    const auto slot = static_cast<std::size_t>((row.at - result.scored_from) / node_slot);
    while (tenant.peaks.size() < slot) {
      add_slot(tenant.peaks.empty() ? 0 : tenant.peaks.back());
    }
    if (tenant.peaks.size() == slot) {
      std::ranges::transform(result.runs, requests.begin(),
                             [&](const Run& run) { return units_of(or_zero<Bytes>(size_at(run, row.at).requests)); });
      add_slot(0);
    }
    tenant.peaks.back() = std::max(tenant.peaks.back(), row.bytes);
  }
  return tenant;
}

/// The node is filled anew every hour, for as long as all of its tenants have a day left.
void count_overflows(std::span<const Tenant* const> node, PerAlgorithm<Score>& scores) {
  const auto length = [](const Tenant* each) { return each->peaks.size(); };
  std::vector<double> used(length(std::ranges::min(node, {}, length)));
  for (const Tenant* tenant : node) {
    std::ranges::transform(used, tenant->peaks, used.begin(), std::plus());
  }
  for (std::size_t slot = 0; slot + slots_a_node_lasts < used.size(); slot += slots_between_nodes) {
    const double most = std::ranges::max(std::span(used).subspan(slot, slots_a_node_lasts));
    for (std::size_t index = 0; index < scores.size(); ++index) {
      double capacity = 0;
      for (const Tenant* tenant : node) {
        capacity += tenant->hourly[slot / slots_between_nodes].at(index);
      }
      scores.at(index).nodes += 1;
      scores.at(index).overflowing_nodes += most > capacity ? 1 : 0;
    }
  }
}

}  // namespace

PerAlgorithm<Score> node_overflow(std::span<const Result* const> results) {
  std::vector<const Result*> by_name(results.begin(), results.end());
  std::erase_if(by_name, [](const Result* each) { return each->runs.front().score.series == 0; });
  std::ranges::sort(by_name, {}, [](const Result* each) -> const std::string& { return each->trace.name; });
  std::vector<Tenant> tenants(by_name.size());
  std::ranges::transform(by_name, tenants.begin(), [](const Result* each) { return tenant_of(*each); });

  // Each series starts one node, which goes on from the top of the list once it reaches the end.
  std::vector<const Tenant*> twice;
  twice.reserve(2 * tenants.size());
  for (std::size_t index = 0; index < 2 * tenants.size(); ++index) {
    twice.push_back(&tenants[index % tenants.size()]);
  }
  PerAlgorithm<Score> scores;
  for (std::size_t first = 0; first < tenants.size(); ++first) {
    count_overflows(std::span(twice).subspan(first, std::min(pods_on_a_node, twice.size() - first)), scores);
  }
  return scores;
}

}  // namespace snug::replay
